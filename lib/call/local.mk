pkginclude_HEADERS += lib/include/lull/call.h lib/include/lull/service.h

libcore_la_SOURCES += \
	lib/call/budget.c \
	lib/call/budget.h \
	lib/call/call.c \
	lib/call/call.h \
	lib/call/connection.c \
	lib/call/connection.h \
	lib/call/facts.c \
	lib/call/family.c \
	lib/call/fields.h \
	lib/call/headers.c \
	lib/call/interceptors.c \
	lib/call/interceptors.h \
	lib/call/lowwater.c \
	lib/call/lowwater.h \
	lib/call/messages.c \
	lib/call/meta.c \
	lib/call/outcome.c \
	lib/call/peer.c \
	lib/call/peer.h \
	lib/call/pump.c \
	lib/call/receive.c \
	lib/call/request.c \
	lib/call/response.c \
	lib/call/room.c \
	lib/call/send.c \
	lib/call/state.h \
	lib/call/traffic.c \
	lib/call/traffic.h \
	lib/wire/frames.c \
	lib/wire/frames.h

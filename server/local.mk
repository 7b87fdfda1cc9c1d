pkginclude_HEADERS += lib/include/lull/server.h lib/include/lull/stats.h

libcore_la_SOURCES += \
	server/dispatch.c \
	server/doors.c \
	server/drain.c \
	server/drain.h \
	server/hooks.c \
	server/hooks.h \
	server/receipts.c \
	server/receipts.h \
	server/report.c \
	server/report.h \
	server/routes.c \
	server/routes.h \
	server/run.c \
	server/server.c \
	server/server.h \
	server/settings.c \
	server/settings.h \
	server/shard.c \
	server/shard.h \
	server/stats.c

include server/deploy.mk
include server/services.mk

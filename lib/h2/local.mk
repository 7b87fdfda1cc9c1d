libcore_la_SOURCES += \
	lib/h2/flood.c \
	lib/h2/goaway.c \
	lib/h2/h2.h \
	lib/h2/keepalive.c \
	lib/h2/output.c lib/h2/output.h \
	lib/h2/receive.c \
	lib/h2/send.c \
	lib/h2/session.c lib/h2/session.h \
	lib/h2/stream.c \
	lib/h2/tally.c

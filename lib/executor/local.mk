pkginclude_HEADERS += lib/include/lull/executor.h

libcore_la_SOURCES += \
	lib/executor/alarm.c lib/executor/alarm.h \
	lib/executor/executor.c lib/executor/executor.h \
	lib/executor/future.c lib/executor/future.h \
	lib/executor/hooks.c lib/executor/hooks.h \
	lib/executor/inbox.c lib/executor/inbox.h \
	lib/executor/lifecycle.c lib/executor/lifecycle.h \
	lib/executor/loop.c lib/executor/loop.h \
	lib/executor/poller.c lib/executor/poller.h \
	lib/executor/queue.h \
	lib/executor/sync.h \
	lib/executor/thread.c lib/executor/thread.h \
	lib/executor/timer.c \
	lib/executor/workers.c lib/executor/workers.h

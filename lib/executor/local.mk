pkginclude_HEADERS += lib/include/lull/executor.h

libcore_la_SOURCES += \
	lib/executor/alarm.c lib/executor/alarm.h \
	lib/executor/backlog.c lib/executor/backlog.h \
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
	lib/executor/vigil.c \
	lib/executor/vigil.h \
	lib/executor/workers.c lib/executor/workers.h

check_PROGRAMS += tests/unit/test-executor
TESTS += tests/unit/test-executor
tests_unit_test_executor_SOURCES = \
	tests/support/allocation.c tests/support/allocation.h \
	tests/unit/executor/alarm.c \
	tests/unit/executor/executor.c \
	tests/unit/executor/fixture.c tests/unit/executor/fixture.h \
	tests/unit/executor/future.c \
	tests/unit/executor/hooks.c \
	tests/unit/executor/lifecycle.c \
	tests/unit/executor/loop.c \
	tests/unit/executor/memory.c \
	tests/unit/executor/timer.c \
	tests/unit/executor/vigil.c \
	tests/unit/executor/workers.c
tests_unit_test_executor_LDFLAGS = $(FAILING_ALLOCATIONS)
tests_unit_test_executor_LDADD = $(UNIT_LDADD)

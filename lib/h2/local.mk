libcore_la_SOURCES += \
	lib/h2/flood.c \
	lib/h2/goaway.c \
	lib/h2/h2.h \
	lib/h2/keepalive.c \
	lib/h2/memory.c \
	lib/h2/output.c lib/h2/output.h \
	lib/h2/receive.c \
	lib/h2/send.c \
	lib/h2/session.c lib/h2/session.h \
	lib/h2/stream.c \
	lib/h2/tally.c \
	lib/h2/turns.c

check_PROGRAMS += tests/unit/test-h2
TESTS += tests/unit/test-h2
tests_unit_test_h2_SOURCES = \
	tests/unit/h2/flood.c \
	tests/unit/h2/goaway.c \
	tests/unit/h2/keepalive.c \
	tests/unit/h2/output.c \
	tests/unit/h2/pair.c tests/unit/h2/pair.h \
	tests/unit/h2/receive.c \
	tests/unit/h2/send.c \
	tests/unit/h2/session.c \
	tests/unit/h2/stream.c \
	tests/unit/h2/tally.c \
	tests/unit/h2/turns.c
tests_unit_test_h2_LDADD = $(UNIT_LDADD)

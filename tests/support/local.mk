# A unit test program is the files of one folder under tests/unit, linked with $(UNIT_LDADD).
check_LTLIBRARIES = tests/support/libunit.la
tests_support_libunit_la_SOURCES = tests/support/unit.c tests/support/unit.h
tests_support_libunit_la_LIBTOOLFLAGS = --tag=disable-static
UNIT_LDADD = tests/support/libunit.la libcore.la $(CHECK_LIBS)

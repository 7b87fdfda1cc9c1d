pkginclude_HEADERS += lib/include/lull/tls.h

libcore_la_SOURCES += \
	lib/net/address.c lib/net/address.h \
	lib/net/listener.c lib/net/listener.h \
	lib/net/peer.c lib/net/peer.h \
	lib/net/records.c lib/net/records.h \
	lib/net/socket.c lib/net/socket.h \
	lib/net/steering.c lib/net/steering.h \
	lib/net/tls.c lib/net/tls.h \
	lib/net/transport.c lib/net/transport.h

check_PROGRAMS += tests/unit/test-net
TESTS += tests/unit/test-net
tests_unit_test_net_SOURCES = \
	tests/support/allocation.c \
	tests/unit/net/address.c \
	tests/unit/net/link.c tests/unit/net/link.h \
	tests/unit/net/listener.c \
	tests/unit/net/memory.c \
	tests/unit/net/peer.c \
	tests/unit/net/records.c \
	tests/unit/net/socket.c \
	tests/unit/net/tls.c \
	tests/unit/net/transport.c
tests_unit_test_net_CPPFLAGS = $(AM_CPPFLAGS) -DCERTIFICATES='"$(abs_builddir)/tests/certificates"'
tests_unit_test_net_LDFLAGS = $(FAILING_ALLOCATIONS)
tests_unit_test_net_LDADD = $(UNIT_LDADD)

# Made for each run of the tests, so that they are never too old.
check_DATA = unit-test-certificates
.PHONY: unit-test-certificates
unit-test-certificates:
	$(AM_V_GEN)$(PYTHON) -B $(srcdir)/tests/support/certificates.py tests/certificates
EXTRA_DIST += tests/support/certificates.py
CLEANFILES += tests/certificates/*

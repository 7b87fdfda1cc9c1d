check_PROGRAMS += tests/unit/test-client
TESTS += tests/unit/test-client
tests_unit_test_client_SOURCES = \
	tests/support/allocation.c tests/support/allocation.h \
	tests/unit/client/balancer.c \
	tests/unit/client/channel.c \
	tests/unit/client/fixture.c tests/unit/client/fixture.h \
	tests/unit/client/resolver.c \
	tests/unit/client/retry.c
nodist_tests_unit_test_client_SOURCES = proto/hello.pb-c.c proto/hello.lull.c
tests_unit_test_client_LDFLAGS = $(FAILING_ALLOCATIONS)
tests_unit_test_client_LDADD = $(UNIT_LDADD)

noinst_PROGRAMS += tests/bin/channel-client
tests_bin_channel_client_SOURCES = tests/bin/channel-client.c tests/bin/flags.c tests/bin/flags.h

PYTEST_FILES += \
	tests/client/test_bad_servers.py \
	tests/client/test_connections.py \
	tests/client/test_dns.py \
	tests/client/test_health.py \
	tests/client/test_real_servers.py \
	tests/client/test_retries.py
EXTRA_DIST += tests/client/conftest.py tests/client/rig.py

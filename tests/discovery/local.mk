PROTOS += proto/drain.proto
noinst_PROGRAMS += tests/bin/load-client tests/bin/peer-client

tests_bin_load_client_SOURCES = tests/discovery/load-client.c
nodist_tests_bin_load_client_SOURCES = proto/drain.pb-c.c proto/drain.lull.c
tests_bin_load_client_CPPFLAGS = $(PUBLIC_CPPFLAGS)

tests_bin_peer_client_SOURCES = tests/discovery/peer-client.c
tests_bin_peer_client_CPPFLAGS = $(PUBLIC_CPPFLAGS)

check_PROGRAMS += tests/unit/test-discovery
TESTS += tests/unit/test-discovery
tests_unit_test_discovery_SOURCES = \
	tests/support/allocation.c \
	tests/unit/discovery/advertise.c \
	tests/unit/discovery/errand.c \
	tests/unit/discovery/lifetime.c \
	tests/unit/discovery/url.c
tests_unit_test_discovery_LDADD = $(UNIT_LDADD)
tests_unit_test_discovery_LDFLAGS = $(FAILING_ALLOCATIONS)

PYTEST_FILES += \
	tests/discovery/test_access.py \
	tests/discovery/test_entries.py \
	tests/discovery/test_fleet.py \
	tests/discovery/test_outages.py
EXTRA_DIST += \
	tests/discovery/conftest.py \
	tests/discovery/registries.py \
	tests/discovery/ends.py

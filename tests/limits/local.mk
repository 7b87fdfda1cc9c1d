PROTOS += proto/drain.proto
check_PROGRAMS += tests/unit/test-memory
TESTS += tests/unit/test-memory
tests_unit_test_memory_SOURCES = \
	tests/support/allocation.c tests/support/allocation.h \
	tests/unit/memory/echoes.c \
	tests/unit/memory/failures.c \
	tests/unit/memory/fixture.c tests/unit/memory/fixture.h
nodist_tests_unit_test_memory_SOURCES = proto/drain.pb-c.c proto/drain.lull.c
tests_unit_test_memory_CPPFLAGS = $(tests_unit_test_net_CPPFLAGS)
tests_unit_test_memory_LDFLAGS = $(FAILING_ALLOCATIONS)
tests_unit_test_memory_LDADD = $(UNIT_LDADD)

PYTEST_FILES += \
	tests/limits/test_floods.py \
	tests/limits/test_limits.py \
	tests/limits/test_overload.py \
	tests/limits/test_soak.py

EXTRA_DIST += \
	tests/limits/conftest.py \
	tests/limits/floods.py \
	tests/limits/honest.py \
	tests/limits/soak_load.py \
	tests/limits/subject.py

# Ten minutes of the soak, or $LULL_SOAK_SECONDS.
.PHONY: soak
soak: all
	LULL_SOAK_SECONDS=$${LULL_SOAK_SECONDS:-600} LULL_BUILD='$(abs_builddir)' $(PYTHON) -m pytest -s \
		-c $(srcdir)/tests/pytest.ini $(srcdir)/tests/limits/test_soak.py

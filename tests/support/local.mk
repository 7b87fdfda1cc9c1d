# A unit test program is the files of one folder under tests/unit, linked with $(UNIT_LDADD).
check_LTLIBRARIES = tests/support/libunit.la
tests_support_libunit_la_SOURCES = \
	tests/support/census.c tests/support/census.h \
	tests/support/unit.c tests/support/unit.h
tests_support_libunit_la_LIBTOOLFLAGS = --tag=disable-static
UNIT_LDADD = tests/support/libunit.la libcore.la $(CHECK_LIBS)

# Tests with real processes. Each folder adds its test_*.py to PYTEST_FILES. They mostly wait, so
# there are more jobs than cores.
PYTEST_FILES =
PYTEST_JOBS = 8
PYTEST = env LULL_BUILD='$(abs_builddir)' $(PYTHON) -m pytest -n $(PYTEST_JOBS) $(PYTEST_FLAGS) \
	$(addprefix $(srcdir)/,$(PYTEST_FILES))

# To `make check` they are one test, which is named after its configuration: tests/pytest.log.
TEST_EXTENSIONS = .ini
INI_LOG_COMPILER = $(PYTEST) -c
TESTS += tests/pytest.ini

# Only these tests, with their output shown: make pytest PYTEST_FLAGS='-k goaway'
.PHONY: pytest
pytest: all
	$(PYTEST)

PYTEST_FILES += tests/support/test_support.py
EXTRA_DIST += $(PYTEST_FILES) tests/pytest.ini tests/conftest.py \
	tests/support/commands.py \
	tests/support/go.py \
	tests/support/installation.py \
	tests/support/manual.py \
	tests/support/paths.py \
	tests/support/peer.py \
	tests/support/ports.py \
	tests/support/process.py \
	tests/support/protos.py \
	tests/support/tls.py

# See allocation.h.
FAILING_ALLOCATIONS = $(AM_LDFLAGS) -Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc \
	-Wl,--wrap=realloc,--wrap=reallocarray,--wrap=strdup

libcore_la_SOURCES += \
	lib/wire/base64.c lib/wire/base64.h \
	lib/wire/codec.h \
	lib/wire/compression.c lib/wire/compression.h \
	lib/wire/cursor.h \
	lib/wire/decode.c \
	lib/wire/details.c \
	lib/wire/encode.c \
	lib/wire/fault.c lib/wire/fault.h \
	lib/wire/field.h \
	lib/wire/inspect.c lib/wire/inspect.h \
	lib/wire/item.h \
	lib/wire/map.c lib/wire/map.h \
	lib/wire/metadata.c lib/wire/metadata.h \
	lib/wire/repair.c lib/wire/repair.h \
	lib/wire/retouch.c lib/wire/retouch.h \
	lib/wire/rewrite.c lib/wire/rewrite.h \
	lib/wire/scan.c lib/wire/scan.h \
	lib/wire/status.c lib/wire/status.h \
	lib/wire/timeout.c lib/wire/timeout.h \
	lib/wire/utf8.c lib/wire/utf8.h

LIBRARY_PROTOS += proto/status.proto
nodist_libcore_la_SOURCES += proto/status.pb-c.c

PROTOS += proto/sample2.proto proto/sample3.proto
SAMPLE_STUBS = proto/sample2.pb-c.c proto/sample3.pb-c.c

noinst_PROGRAMS += tests/wire/transcode
tests_wire_transcode_SOURCES = tests/wire/transcode.c tests/wire/dump.c tests/wire/dump.h
nodist_tests_wire_transcode_SOURCES = $(SAMPLE_STUBS)

PYTEST_FILES += tests/wire/test_differential.py
EXTRA_DIST += tests/wire/inputs.py tests/wire/meaning.py

check_PROGRAMS += tests/unit/test-wire
TESTS += tests/unit/test-wire
tests_unit_test_wire_SOURCES = \
	tests/support/allocation.c \
	tests/unit/wire/compression.c \
	tests/unit/wire/decode.c \
	tests/unit/wire/details.c \
	tests/unit/wire/encode.c \
	tests/unit/wire/faults.c tests/unit/wire/faults.h \
	tests/unit/wire/metadata.c \
	tests/unit/wire/status.c \
	tests/unit/wire/timeout.c \
	tests/unit/wire/utf8.c
nodist_tests_unit_test_wire_SOURCES = $(SAMPLE_STUBS)
tests_unit_test_wire_LDFLAGS = $(FAILING_ALLOCATIONS)
tests_unit_test_wire_LDADD = $(UNIT_LDADD)

# A receiver built from OpenTelemetry's .proto files, which are not part of this project:
# make check-otlp OTLP_ROOT=FOLDER, where FOLDER holds opentelemetry/proto/.
OTLP = tests/wire/otlp
.PHONY: check-otlp clean-otlp
check-otlp: liblull.la clean-otlp
	$(if $(OTLP_ROOT),,$(error set OTLP_ROOT to the folder that holds opentelemetry/proto))
	$(RPCGEN) --protoc $(PROTOC) -I '$(OTLP_ROOT)' -o $(OTLP) --include-imports \
		'$(OTLP_ROOT)/opentelemetry/proto/collector/metrics/v1/metrics_service.proto'
	$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=link $(CC) -I. -I$(OTLP) -I$(srcdir) $(PUBLIC_CPPFLAGS) \
		$(AM_CFLAGS) $(CFLAGS) $(LDFLAGS) -no-install -o $(OTLP)/receiver \
		$(srcdir)/tests/wire/otlp-receiver.c $(srcdir)/tests/wire/dump.c \
		$$(find $(OTLP) -name '*.c') liblull.la $(PROTOBUF_C_LIBS)
	clang-tidy --quiet $(srcdir)/tests/wire/otlp-receiver.c -- -std=c11 -I. -I$(OTLP) -I$(srcdir) \
		$(PUBLIC_CPPFLAGS)
	env LULL_BUILD='$(abs_builddir)' OTLP_ROOT='$(OTLP_ROOT)' $(PYTHON) -m pytest \
		$(srcdir)/tests/wire/test_otlp.py

clean-local: clean-otlp
clean-otlp:
	rm -rf $(OTLP)

EXTRA_DIST += tests/wire/test_otlp.py tests/wire/otlp-receiver.c

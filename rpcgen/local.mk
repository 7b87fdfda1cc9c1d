# The generator links nothing of liblull, whose own build runs it.
bin_PROGRAMS += rpcgen/lull-rpcgen rpcgen/protoc-gen-lull
noinst_LTLIBRARIES += rpcgen/libgenerator.la
pkginclude_HEADERS += lib/include/lull/message.h

RPCGEN_CPPFLAGS = -include config.h -I$(srcdir) -I$(builddir) -I$(builddir)/rpcgen \
	$(PROTOBUF_C_CFLAGS)

rpcgen_libgenerator_la_SOURCES = \
	rpcgen/field.c rpcgen/field.h \
	rpcgen/generate.c rpcgen/generate.h \
	rpcgen/helpers.c \
	rpcgen/memory.c rpcgen/memory.h \
	rpcgen/model.c rpcgen/model.h \
	rpcgen/names.c rpcgen/names.h \
	rpcgen/reserved.c \
	rpcgen/services.c \
	rpcgen/skeleton.c \
	rpcgen/source.c rpcgen/source.h \
	rpcgen/spelling.c rpcgen/spelling.h \
	rpcgen/structs.c \
	rpcgen/stubs.c \
	rpcgen/tables.c \
	rpcgen/writers.h
nodist_rpcgen_libgenerator_la_SOURCES = \
	rpcgen/google/protobuf/compiler/plugin.pb-c.c \
	rpcgen/google/protobuf/descriptor.pb-c.c \
	rpcgen/views.pb-c.c
rpcgen_libgenerator_la_CPPFLAGS = $(RPCGEN_CPPFLAGS)
rpcgen_libgenerator_la_LIBTOOLFLAGS = --tag=disable-static
rpcgen_libgenerator_la_LIBADD = $(PROTOBUF_C_LIBS)

rpcgen_lull_rpcgen_SOURCES = \
	rpcgen/main.c \
	rpcgen/protoc.c rpcgen/protoc.h \
	rpcgen/roots.c rpcgen/roots.h \
	rpcgen/save.c rpcgen/save.h
rpcgen_lull_rpcgen_CPPFLAGS = $(RPCGEN_CPPFLAGS)
rpcgen_lull_rpcgen_LDADD = rpcgen/libgenerator.la

rpcgen_protoc_gen_lull_SOURCES = rpcgen/plugin.c
rpcgen_protoc_gen_lull_CPPFLAGS = $(RPCGEN_CPPFLAGS)
rpcgen_protoc_gen_lull_LDADD = rpcgen/libgenerator.la

# The messages in which protoc speaks to the generator come from protobuf-c's own generator.
RPCGEN_MESSAGES = $(nodist_rpcgen_libgenerator_la_SOURCES:.c=.h)
BOOTSTRAP = $(PROTOC) --plugin=protoc-gen-c=$(PROTOC_GEN_C)

rpcgen/google/%.pb-c.c rpcgen/google/%.pb-c.h: $(PROTO_INCLUDE)/google/%.proto
	$(AM_V_GEN)$(MKDIR_P) rpcgen && $(BOOTSTRAP) -I$(PROTO_INCLUDE) --c_out=rpcgen $<

rpcgen/%.pb-c.c rpcgen/%.pb-c.h: $(srcdir)/proto/rpcgen/%.proto
	$(AM_V_GEN)$(MKDIR_P) rpcgen && $(BOOTSTRAP) -I$(srcdir)/proto --c_out=. $<

$(rpcgen_libgenerator_la_OBJECTS) $(rpcgen_lull_rpcgen_OBJECTS) \
$(rpcgen_protoc_gen_lull_OBJECTS): $(RPCGEN_MESSAGES)

EXTRA_DIST += proto/rpcgen/views.proto
CLEANFILES += $(nodist_rpcgen_libgenerator_la_SOURCES) $(RPCGEN_MESSAGES)

dist_man_MANS += rpcgen/lull-rpcgen.1 rpcgen/protoc-gen-lull.1

# For users' builds, with an example of each.
dist_pkgdata_DATA = rpcgen/builds/lull.mk
cmakedir = $(libdir)/cmake/$(PACKAGE)
nodist_cmake_DATA = rpcgen/builds/lull-config.cmake rpcgen/builds/lull-config-version.cmake
shopdir = $(docdir)/examples/shop
dist_shop_DATA = rpcgen/example/CMakeLists.txt rpcgen/example/GNUmakefile \
	rpcgen/example/buf.gen.yaml rpcgen/example/server.c
shopprotodir = $(shopdir)/proto/shop
dist_shopproto_DATA = proto/shop/money.proto proto/shop/shop.proto
PROTOS += $(dist_shopproto_DATA)

# proto/kinds has a small file for each kind of definition that the generator must handle.
PROTOS += proto/kinds/fields.proto proto/kinds/legacy.proto proto/kinds/names.proto
EXTRA_DIST += proto/kinds/editions.proto proto/kinds/options.proto

check_PROGRAMS += tests/unit/test-rpcgen
TESTS += tests/unit/test-rpcgen
tests_unit_test_rpcgen_SOURCES = \
	tests/unit/rpcgen/field.c \
	tests/unit/rpcgen/helpers.c \
	tests/unit/rpcgen/names.c \
	tests/unit/rpcgen/services.c
nodist_tests_unit_test_rpcgen_SOURCES = \
	proto/kinds/fields.pb-c.c proto/kinds/fields.lull.c \
	proto/kinds/legacy.pb-c.c \
	proto/kinds/names.pb-c.c proto/kinds/names.lull.c
tests_unit_test_rpcgen_LDADD = $(UNIT_LDADD)

PYTEST_FILES += \
	tests/rpcgen/test_builds.py \
	tests/rpcgen/test_command.py \
	tests/rpcgen/test_output.py
EXTRA_DIST += tests/rpcgen/check-roots tests/rpcgen/tables.py tests/rpcgen/tools.py

# Stubs for the .proto files of this folder, which is their import root. To use proto/x.proto in a
# program, write this in the program's local.mk:
#
#     PROTOS += proto/x.proto
#     nodist_my_program_SOURCES = proto/x.pb-c.c proto/x.lull.c
#
# For liblull, use LIBRARY_PROTOS and nodist_libcore_la_SOURCES. The C names then start with
# Lull__, lull__ or LULL__, so that users can link their own stubs of the same files.
PROTOS += proto/hello.proto

RPCGEN = rpcgen/lull-rpcgen$(EXEEXT)
# A file that two folders list appears once.
PROTO_STEMS = $(basename $(sort $(PROTOS) $(LIBRARY_PROTOS)))
STUB_INCLUDES = $(PROTO_STEMS:=.pb-c.h) $(PROTO_STEMS:=.lull.h)

proto/%.pb-c.c proto/%.pb-c.h proto/%.lull.c proto/%.lull.h: $(srcdir)/proto/%.proto $(RPCGEN)
	$(AM_V_GEN)$(RPCGEN) --protoc $(PROTOC) -I $(srcdir)/proto -I $(PROTO_INCLUDE) -o proto \
		$(if $(filter proto/$*.proto,$(LIBRARY_PROTOS)),--prefix lull) --depfile proto/$*.d $<

-include $(wildcard $(PROTO_STEMS:=.d))

# The well-known types are built once, into liblull, and included as <lull/google/protobuf/...>.
WELL_KNOWN_TYPES = \
	proto/lull/google/protobuf/any.pb-c.c \
	proto/lull/google/protobuf/api.pb-c.c \
	proto/lull/google/protobuf/descriptor.pb-c.c \
	proto/lull/google/protobuf/duration.pb-c.c \
	proto/lull/google/protobuf/empty.pb-c.c \
	proto/lull/google/protobuf/field_mask.pb-c.c \
	proto/lull/google/protobuf/source_context.pb-c.c \
	proto/lull/google/protobuf/struct.pb-c.c \
	proto/lull/google/protobuf/timestamp.pb-c.c \
	proto/lull/google/protobuf/type.pb-c.c \
	proto/lull/google/protobuf/wrappers.pb-c.c
nodist_libcore_la_SOURCES += $(WELL_KNOWN_TYPES)
wellknowndir = $(pkgincludedir)/google/protobuf
nodist_wellknown_HEADERS = $(WELL_KNOWN_TYPES:.c=.h)

proto/lull/google/%.pb-c.c proto/lull/google/%.pb-c.h: $(PROTO_INCLUDE)/google/%.proto $(RPCGEN)
	$(AM_V_GEN)$(RPCGEN) --protoc $(PROTOC) -I $(PROTO_INCLUDE) -o proto/lull --well-known-types $<

BUILT_SOURCES += $(STUB_INCLUDES) $(nodist_wellknown_HEADERS)
# BUILT_SOURCES alone would not serve `make liblull.la`.
$(libcore_la_OBJECTS): | $(STUB_INCLUDES) $(nodist_wellknown_HEADERS)

EXTRA_DIST += $(PROTO_STEMS:=.proto)
CLEANFILES += $(STUB_INCLUDES) $(STUB_INCLUDES:.h=.c) $(PROTO_STEMS:=.d) \
	$(WELL_KNOWN_TYPES) $(nodist_wellknown_HEADERS)

# Builds lull stubs, and builds them again when a .proto file or one of its imports changes.
# It needs GNU make 4.3.
#
#     LULL_PROTOS = proto/shop.proto
#     include $(shell pkg-config --variable=pkgdatadir lull)/lull.mk
#
#     server: server.o $(LULL_OBJECTS)
#     	$(CC) $(LDFLAGS) -o $@ $^ $(LULL_LIBS)
#     server.o: $(LULL_HEADERS)
#     CPPFLAGS += $(LULL_CFLAGS)
#
# Set before the include:
#     LULL_PROTOS        the .proto files
#     LULL_PROTO_PATH    the import roots (default: each file's folder)
#     LULL_OUT           the folder for what is generated (default: gen)
#     LULL_RPCGEN_FLAGS  more options for lull-rpcgen (default: --include-imports)
# Use after it: LULL_HEADERS, LULL_SOURCES, LULL_OBJECTS, LULL_CFLAGS and LULL_LIBS.

PKG_CONFIG ?= pkg-config
LULL_OUT ?= gen
LULL_RPCGEN_FLAGS ?= --include-imports
ifndef LULL_RPCGEN
LULL_RPCGEN := $(shell $(PKG_CONFIG) --variable=rpcgen lull)
endif
LULL_CFLAGS := -I$(LULL_OUT) $(shell $(PKG_CONFIG) --cflags lull)
LULL_LIBS := $(shell $(PKG_CONFIG) --libs lull)

lull_command := $(LULL_RPCGEN) $(addprefix -I,$(LULL_PROTO_PATH)) -o $(LULL_OUT) \
	$(LULL_RPCGEN_FLAGS) $(LULL_PROTOS)

# A broken .proto file must not stand in the way of `make clean`.
ifneq ($(filter-out %clean,$(or $(MAKECMDGOALS),all)),)
lull_outputs := $(shell $(lull_command) --list-outputs)
ifneq ($(.SHELLSTATUS),0)
$(error lull-rpcgen failed)
endif
endif

LULL_HEADERS := $(filter %.h,$(lull_outputs))
LULL_SOURCES := $(filter %.pb-c.c %.lull.c,$(lull_outputs))
LULL_OBJECTS := $(LULL_SOURCES:.c=.o)

ifneq ($(lull_outputs),)
lull_default_goal := $(.DEFAULT_GOAL)

$(LULL_HEADERS) $(LULL_SOURCES) &: $(wildcard $(LULL_PROTOS) $(LULL_RPCGEN))
	$(lull_command) --depfile $(LULL_OUT)/lull.d

$(LULL_OBJECTS): %.o: %.c $(LULL_HEADERS)
	$(CC) $(LULL_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

-include $(LULL_OUT)/lull.d

.DEFAULT_GOAL := $(lull_default_goal)
endif

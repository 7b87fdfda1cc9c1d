LULL_PROTOS = proto/shop/shop.proto
LULL_PROTO_PATH = proto
include $(shell pkg-config --variable=pkgdatadir lull)/lull.mk

CPPFLAGS += $(LULL_CFLAGS)

server: server.o $(LULL_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LULL_LIBS)

server.o: $(LULL_HEADERS)

.PHONY: clean
clean:
	rm -rf server server.o $(LULL_OUT)

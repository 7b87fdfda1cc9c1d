pkginclude_HEADERS += lib/include/lull/tls.h

libcore_la_SOURCES += \
	lib/net/address.c lib/net/address.h \
	lib/net/listener.c lib/net/listener.h \
	lib/net/peer.c lib/net/peer.h \
	lib/net/records.c lib/net/records.h \
	lib/net/socket.c lib/net/socket.h \
	lib/net/tls.c lib/net/tls.h \
	lib/net/transport.c lib/net/transport.h

pkginclude_HEADERS += lib/include/lull/client.h

libcore_la_SOURCES += \
	client/resolver.h

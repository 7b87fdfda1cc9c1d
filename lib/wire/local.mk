libcore_la_SOURCES += \
	lib/wire/base64.c lib/wire/base64.h \
	lib/wire/codec.c lib/wire/codec.h \
	lib/wire/compression.c lib/wire/compression.h \
	lib/wire/field.h \
	lib/wire/item.h \
	lib/wire/metadata.c lib/wire/metadata.h \
	lib/wire/status.c lib/wire/status.h \
	lib/wire/timeout.c lib/wire/timeout.h \
	lib/wire/utf8.c lib/wire/utf8.h

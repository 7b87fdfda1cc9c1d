# The manual is installed as it lies here, so that its links hold.
dist_doc_DATA += README.md
manualdir = $(docdir)/docs
dist_manual_DATA = $(wildcard $(srcdir)/docs/*.md $(srcdir)/docs/*.svg)

# The programs that it links to.
nobase_dist_doc_DATA = \
	client/examples/hello-client.c client/examples/tour-client.c \
	proto/hello.proto proto/tour.proto \
	server/examples/hello-server.c server/examples/tour-server.c \
	tests/bin/proxy.c tests/bin/proxy.h

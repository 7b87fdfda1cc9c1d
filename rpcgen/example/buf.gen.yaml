# buf generate
# cc -Igen server.c gen/shop/*.c $(pkg-config --cflags --libs lull) -o server
version: v2
inputs:
  - directory: proto
plugins:
  - local: protoc-gen-lull
    out: gen
    include_imports: true

# Builds the peers in C++ and Rust into the current folder, from the distribution's packages alone.
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
PROTO := $(HERE)../../../proto
CXXFLAGS := -O2 -DNDEBUG -std=c++17 -I. $(shell pkg-config --cflags grpc++ protobuf)
STUBS := echo.pb.o echo.grpc.pb.o

grpc-cpp-%: $(HERE)grpc-cpp/%.cc $(STUBS)
	$(CXX) $(CXXFLAGS) -o $@ $^ $(shell pkg-config --libs grpc++ protobuf)

%.pb.cc %.grpc.pb.cc: $(PROTO)/%.proto
	protoc -I$(PROTO) --cpp_out=. --grpc_out=. \
		--plugin=protoc-gen-grpc="$$(command -v grpc_cpp_plugin)" $<

# Cargo writes beside its manifest, so it works on a copy.
hyper-server: $(HERE)hyper/Cargo.toml $(HERE)hyper/main.rs
	mkdir -p hyper
	cp -f $^ hyper/
	cd hyper && cargo build --quiet --release --offline --target-dir target \
		--config 'source.crates-io.replace-with="debian"' \
		--config 'source.debian.directory="/usr/share/cargo/registry"'
	cp hyper/target/release/hyper-echo $@

.SECONDARY:

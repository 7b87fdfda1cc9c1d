PROTOS += proto/echo.proto
ECHO_STUBS = proto/echo.pb-c.c proto/echo.lull.c

noinst_PROGRAMS += tests/bin/echo-server tests/bin/bench-server tests/bin/bench-client \
	tests/bin/bench-tasks

tests_bin_echo_server_SOURCES = tests/bin/echo-server.c
nodist_tests_bin_echo_server_SOURCES = $(ECHO_STUBS)
tests_bin_echo_server_CPPFLAGS = $(PUBLIC_CPPFLAGS)

tests_bin_bench_server_SOURCES = tests/bench/lull/server.c
nodist_tests_bin_bench_server_SOURCES = $(ECHO_STUBS)
tests_bin_bench_server_CPPFLAGS = $(PUBLIC_CPPFLAGS)

tests_bin_bench_client_SOURCES = tests/bench/lull/client.c
nodist_tests_bin_bench_client_SOURCES = $(ECHO_STUBS)
tests_bin_bench_client_CPPFLAGS = $(PUBLIC_CPPFLAGS)

tests_bin_bench_tasks_SOURCES = tests/bench/lull/tasks.c
tests_bin_bench_tasks_CPPFLAGS = $(PUBLIC_CPPFLAGS)

PYTEST_FILES += tests/bench/test_bench.py
EXTRA_DIST += \
	tests/bench/run \
	tests/bench/load.py \
	tests/bench/main.py \
	tests/bench/measures.py \
	tests/bench/page.py \
	tests/bench/programs.py \
	tests/bench/results.py \
	tests/bench/rows.py \
	tests/bench/peers/GNUmakefile \
	tests/bench/peers/grpc-cpp/client.cc \
	tests/bench/peers/grpc-cpp/server.cc \
	tests/bench/peers/grpc-go/client.go \
	tests/bench/peers/grpc-go/main.go \
	tests/bench/peers/grpc-go/server.go \
	tests/bench/peers/hyper/Cargo.toml \
	tests/bench/peers/hyper/main.rs \
	tests/bench/peers/netty/NettyTasks.java

// gRPC C++'s client in the benchmarks. Asynchronous calls use one completion queue on one thread,
// and arenas. See programs.py.
#include <grpcpp/grpcpp.h>

#include <fstream>

#include "echo.grpc.pb.h"

using namespace bench::v1;

namespace
{

std::unique_ptr<Echo::Stub> stub;
Parcel request;

long long now(clockid_t clock)
{
    timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

struct Call {
    grpc::ClientContext context;
    google::protobuf::Arena arena;
    Parcel *reply = google::protobuf::Arena::CreateMessage<Parcel>(&arena);
    grpc::Status status;

    void start(grpc::CompletionQueue *queue)
    {
        stub->AsyncSay(&context, request, queue)->Finish(reply, &status, this);
    }

    void wait()
    {
        status = stub->Say(&context, request, reply);
        check();
    }

    void check() const
    {
        if (!status.ok() || reply->serial() != request.serial() ||
            reply->stops_size() != request.stops_size() ||
            reply->blob().size() != request.blob().size()) {
            fprintf(stderr, "a bad reply: %s\n", status.error_message().c_str());
            std::_Exit(1);
        }
    }
};

void run_async(long long end, int in_flight)
{
    grpc::CompletionQueue queue;
    long long before = now(CLOCK_PROCESS_CPUTIME_ID), answered = 0;
    for (int i = 0; i < in_flight; i++)
        (new Call)->start(&queue);

    void *tag;
    for (bool ok; in_flight > 0 && queue.Next(&tag, &ok); answered++) {
        std::unique_ptr<Call>(static_cast<Call *>(tag))->check();
        if (now(CLOCK_MONOTONIC) < end)
            (new Call)->start(&queue);
        else
            in_flight--;
    }
    printf("%lld %lld\n", answered, now(CLOCK_PROCESS_CPUTIME_ID) - before);
}

void run_blocking(long long end)
{
    std::vector<long long> latencies;
    latencies.reserve(1 << 23);
    for (long long at = now(CLOCK_MONOTONIC); at < end;) {
        long long before = at;
        Call().wait();
        at = now(CLOCK_MONOTONIC);
        latencies.push_back(at - before);
    }
    for (long long latency : latencies)
        printf("%lld\n", latency);
}

} // namespace

int main(int argc, char **argv)
{
    std::ifstream file(argc == 6 ? argv[3] : "");
    if (!file || !request.ParseFromIstream(&file)) {
        fputs("usage: grpc-cpp-client async|blocking TARGET REQUEST_FILE SECONDS COUNT\n", stderr);
        return 2;
    }
    stub = Echo::NewStub(grpc::CreateChannel(argv[2], grpc::InsecureChannelCredentials()));
    Call().wait();

    long long end = now(CLOCK_MONOTONIC) + std::stod(argv[4]) * 1e9;
    if (argv[1] == std::string("async"))
        run_async(end, std::stoi(argv[5]));
    else
        run_blocking(end);
    stub.reset();
}

// gRPC C++'s server in the benchmarks, in its fastest style: one completion queue on one thread,
// messages on arenas. Blocking handlers use the synchronous API. See programs.py.
#include <grpcpp/grpcpp.h>

#include <condition_variable>
#include <csignal>
#include <fstream>
#include <thread>

#include "echo.grpc.pb.h"

using namespace bench::v1;

namespace
{

Echo::AsyncService echo;
Streams::AsyncService streams;
std::unique_ptr<grpc::ServerCompletionQueue> queue;

// A call has one operation outstanding at a time, and is that operation's tag.
struct Call {
    grpc::ServerContext context;
    google::protobuf::Arena arena;
    bool started = false, finished = false;

    virtual ~Call() = default;
    virtual void await_another() = 0;
    virtual void proceed(bool first, bool ok) = 0;

    template <class Message> Message *make()
    {
        return google::protobuf::Arena::CreateMessage<Message>(&arena);
    }

    void complete(bool ok)
    {
        if (finished || (!started && !ok)) {
            delete this;
            return;
        }
        bool first = !std::exchange(started, true);
        if (first)
            await_another();
        proceed(first, ok);
    }
};

template <class Self> struct CallOf : Call {
    void await_another() override
    {
        new Self;
    }
};

struct Say : CallOf<Say> {
    Parcel *request = make<Parcel>();
    grpc::ServerAsyncResponseWriter<Parcel> writer{&context};

    Say()
    {
        echo.RequestSay(&context, request, &writer, queue.get(), queue.get(), this);
    }

    void reply()
    {
        finished = true;
        writer.Finish(*request, grpc::Status::OK, this);
    }

    void proceed(bool, bool) override;
};

// A thread that answers the calls that it is handed, in batches.
class OtherThread
{
    std::mutex mutex;
    std::condition_variable filled;
    std::vector<Say *> waiting;
    std::thread thread{[this] {
        for (std::vector<Say *> batch;; batch.clear()) {
            {
                std::unique_lock lock(mutex);
                filled.wait(lock, [this] { return !waiting.empty(); });
                batch.swap(waiting);
            }
            for (Say *call : batch)
                call->reply();
        }
    }};

  public:
    void hand(Say *call)
    {
        std::unique_lock lock(mutex);
        bool was_empty = waiting.empty();
        waiting.push_back(call);
        lock.unlock();
        if (was_empty)
            filled.notify_one();
    }
} * other_thread;

void Say::proceed(bool, bool)
{
    if (other_thread)
        other_thread->hand(this);
    else
        reply();
}

// Streams reuse one message on the heap, because an arena would grow with each one read.
struct Upload : CallOf<Upload> {
    Parcel request;
    Batch batch;
    grpc::ServerAsyncReader<Batch, Parcel> reader{&context};

    Upload()
    {
        streams.RequestUpload(&context, &reader, queue.get(), queue.get(), this);
    }

    void proceed(bool first, bool ok) override
    {
        finished = !ok;
        if (finished)
            return reader.Finish(batch, grpc::Status::OK, this);
        batch.set_count(batch.count() + !first);
        reader.Read(&request, this);
    }
};

struct Download : CallOf<Download> {
    Batch *batch = make<Batch>();
    uint32_t sent = 0;
    grpc::ServerAsyncWriter<Parcel> writer{&context};

    Download()
    {
        streams.RequestDownload(&context, batch, &writer, queue.get(), queue.get(), this);
    }

    void proceed(bool, bool ok) override
    {
        finished = !ok || sent++ == batch->count();
        if (finished)
            writer.Finish(grpc::Status::OK, this);
        else
            writer.Write(batch->parcel(), this);
    }
};

struct Chat : CallOf<Chat> {
    Parcel request;
    bool reading = false;
    grpc::ServerAsyncReaderWriter<Parcel, Parcel> stream{&context};

    Chat()
    {
        streams.RequestChat(&context, &stream, queue.get(), queue.get(), this);
    }

    void proceed(bool, bool ok) override
    {
        finished = !ok;
        reading = !reading;
        if (finished)
            stream.Finish(grpc::Status::OK, this);
        else if (reading)
            stream.Read(&request, this);
        else
            stream.Write(request, this);
    }
};

struct BlockingEcho : Echo::Service {
    grpc::Status Say(grpc::ServerContext *, const Parcel *request, Parcel *reply) override
    {
        reply->Swap(const_cast<Parcel *>(request));
        return grpc::Status::OK;
    }
};

void serve_queue()
{
    // More than the load ever starts at once.
    for (int i = 0; i < 1100; i++)
        new Say;
    for (int i = 0; i < 100; i++) {
        new Upload;
        new Download;
        new Chat;
    }
    void *tag;
    for (bool ok; queue->Next(&tag, &ok);)
        static_cast<Call *>(tag)->complete(ok);
}

std::string read_file(const char *path)
{
    std::ifstream file(path);
    return {std::istreambuf_iterator<char>(file), {}};
}

std::shared_ptr<grpc::ServerCredentials> credentials()
{
    if (!getenv("TLS_CERTIFICATE"))
        return grpc::InsecureServerCredentials();
    grpc::SslServerCredentialsOptions options;
    options.pem_key_cert_pairs = {
        {read_file(getenv("TLS_KEY")), read_file(getenv("TLS_CERTIFICATE"))}};
    return grpc::SslServerCredentials(options);
}

} // namespace

int main(int argc, char **argv)
{
    std::string mode = argc == 2 ? argv[1] : "";
    if (!getenv("PORT") || (mode != "loop" && mode != "pool" && mode != "thread")) {
        fputs("usage: PORT=N grpc-cpp-server loop|pool|thread\n", stderr);
        return 2;
    }
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);

    BlockingEcho blocking;
    grpc::ServerBuilder builder;
    builder.AddListeningPort(std::string("127.0.0.1:") + getenv("PORT"), credentials());
    if (mode == "pool") {
        builder.RegisterService(&blocking);
    } else {
        builder.RegisterService(&echo).RegisterService(&streams);
        queue = builder.AddCompletionQueue();
    }
    auto server = builder.BuildAndStart();
    if (!server)
        return 1;
    if (mode == "thread")
        other_thread = new OtherThread;
    if (queue)
        std::thread(serve_queue).detach();

    int received;
    sigwait(&signals, &received);
    server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(25));
    std::_Exit(0);
}

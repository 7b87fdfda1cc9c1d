/* An OpenTelemetry metrics receiver on 127.0.0.1:$PORT that prints what it reads. Its stubs come
 * from OpenTelemetry's own files: make check-otlp OTLP_ROOT=FOLDER */
#include <stdlib.h>

#include "opentelemetry/proto/collector/metrics/v1/metrics_service.lull.h"
#include "tests/wire/dump.h"

#define METRICS(name) Opentelemetry__Proto__Metrics__V1__##name
#define COLLECTOR(name) Opentelemetry__Proto__Collector__Metrics__V1__##name
#define COLLECTOR_INIT(name) OPENTELEMETRY__PROTO__COLLECTOR__METRICS__V1__##name##__INIT
#define SERVICE(name) opentelemetry_proto_collector_metrics_v1_metrics_service_##name

static void print_optional(bool present, double value)
{
    if (present)
        printf(" %a", value);
    else
        fputs(" none", stdout);
}

/* Returns how many histogram points there are. */
static size_t print_histograms(const METRICS(ScopeMetrics) * scope)
{
    size_t count = 0;
    for (size_t i = 0; i < scope->n_metrics; i++) {
        if (scope->metrics[i]->data_case !=
            OPENTELEMETRY__PROTO__METRICS__V1__METRIC__DATA_HISTOGRAM)
            continue;
        const METRICS(Histogram) *histogram = scope->metrics[i]->histogram;
        for (size_t j = 0; j < histogram->n_data_points; j++, count++) {
            const METRICS(HistogramDataPoint) *point = histogram->data_points[j];
            fputs("point", stdout);
            print_optional(point->has_sum, point->sum);
            print_optional(point->has_min, point->min);
            print_optional(point->has_max, point->max);
            putchar('\n');
        }
    }
    return count;
}

static void receive(lull_call *call, const COLLECTOR(ExportMetricsServiceRequest) * request,
                    void *arg)
{
    (void)arg;
    fputs("export ", stdout);
    dump_message(stdout, &request->base);
    putchar('\n');

    COLLECTOR(ExportMetricsPartialSuccess) partial = COLLECTOR_INIT(EXPORT_METRICS_PARTIAL_SUCCESS);
    for (size_t i = 0; i < request->n_resource_metrics; i++)
        for (size_t j = 0; j < request->resource_metrics[i]->n_scope_metrics; j++)
            partial.rejected_data_points +=
                (int64_t)print_histograms(request->resource_metrics[i]->scope_metrics[j]);
    fflush(stdout);

    COLLECTOR(ExportMetricsServiceResponse) reply = COLLECTOR_INIT(EXPORT_METRICS_SERVICE_RESPONSE);
    reply.partial_success = &partial;
    SERVICE(export_reply)(call, &reply);
}

int main(void)
{
    static const SERVICE(handlers) handlers = {receive};
    const char *port = getenv("PORT");
    char address[64];
    snprintf(address, sizeof address, "127.0.0.1:%s", port ? port : "4317");

    lull_server *server = NULL;
    int r = lull_server_new(&server, NULL);
    if (r >= 0)
        r = SERVICE(serve)(server, &handlers, NULL, LULL_ON_LOOP);
    if (r >= 0)
        r = lull_server_listen(server, address, NULL);
    if (r >= 0)
        r = lull_server_run(server);
    lull_server_free(server);
    return r < 0;
}

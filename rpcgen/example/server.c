/* A server that make, CMake or buf builds against an installed lull. */
#include <string.h>
#include <time.h>

#include "shop/shop.lull.h"

enum { CENTS_PER_LETTER = 25 };

static void get_price(lull_call *call, const Shop__Item *item, void *arg)
{
    (void)arg;
    static char euro[] = "EUR";
    Shop__Money amount = SHOP__MONEY__INIT;
    amount.currency = euro;
    amount.cents = CENTS_PER_LETTER * (int64_t)strlen(item->name);

    Google__Protobuf__Timestamp now = GOOGLE__PROTOBUF__TIMESTAMP__INIT;
    now.seconds = time(NULL);

    Shop__Price price = SHOP__PRICE__INIT;
    price.amount = &amount;
    price.as_of = &now;
    shop_shop_get_price_reply(call, &price);
}

int main(int argc, char **argv)
{
    static const shop_shop_handlers shop = {.get_price = get_price};
    lull_server *server = NULL;
    int r = lull_server_new(&server, NULL);
    if (r >= 0)
        r = shop_shop_serve(server, &shop, NULL, LULL_ON_LOOP);
    if (r >= 0)
        r = lull_server_listen(server, argc > 1 ? argv[1] : "127.0.0.1:50051", NULL);
    if (r >= 0)
        r = lull_server_run(server);
    lull_server_free(server);
    return r < 0;
}

/* Requests to a Consul agent, and its entries. For the registry's thread. */
#pragma once

#include <curl/curl.h>
#include <jansson.h>

#include "discovery/registry.h"

/* Zeroed, it has no connection yet. */
typedef struct {
    CURLM *multi; /* keeps the connection between requests */
} lull__consul;

typedef struct {
    const char *path;   /* after /v1/ */
    const char *name;   /* added to the path, escaped; may be NULL */
    const json_t *body; /* may be NULL */
} lull__consul_change;

/* A PUT. -ENOENT for 404; -EPROTO for another refusal; -EHOSTDOWN without an answer. */
int lull__consul_put(lull__consul *consul, lull__registry *registry, lull__consul_change change);

/* Gets the service's healthy instances as an array, which is yours. Unless `*index` is 0, it first
 * waits some seconds for them to change. It updates `*index`. */
int lull__consul_list(lull__consul *consul, lull__registry *registry, uint64_t *index,
                      json_t **ret);

void lull__consul_close(lull__consul *consul);

/* ---- Entries ---- */

/* The body of a registration, whose check is "service:" and the id; NULL without memory. */
json_t *lull__consul_encode(const lull__url *url, const lull__entry *entry);

typedef struct {
    char name[512];
    lull__endpoint address;
} lull__consul_instance;

/* Always sets the name. False if the instance has no address and port. */
bool lull__consul_decode(const json_t *instance, lull__consul_instance *ret);

/* A registry's entries as a client knows them. */
#include "client/roster.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

#define LOOK_UP_INTERVAL LULL__SEC(30)
#define FAILED_LOOK_UP_INTERVAL LULL__SEC(5)
enum { MAX_ADDRESSES_PER_NAME = 4 };

typedef struct {
    const char *name; /* first, so that a pointer to a name is a key */
    lull__list link;
    bool doubted, warned;
    lull__endpoint text;   /* as listed; empty if the entry is malformed */
    lull__time look_up_at; /* LULL__NEVER unless the host is a name */
    size_t count;
    lull__address addresses[MAX_ADDRESSES_PER_NAME];
    char storage[];
} member;

static member *member_of(lull__list *link)
{
    return LULL__CONTAINER(link, member, link);
}

static int compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void lull__roster_init(lull__roster *roster, lull__registry *registry)
{
    *roster = (lull__roster){.registry = registry, .changed = true};
    lull__list_init(&roster->members);
}

void lull__roster_clear(lull__roster *roster)
{
    tdestroy(roster->by_name, free);
    lull__roster_init(roster, roster->registry);
}

static member *find(lull__roster *roster, const char *name)
{
    member **node = tfind(&name, &roster->by_name, compare);
    return node ? *node : NULL;
}

static void drop(lull__roster *roster, member *entry)
{
    roster->changed |= entry->count > 0;
    tdelete(entry, &roster->by_name, compare);
    lull__list_remove(&entry->link);
    free(entry);
}

static member *add(lull__roster *roster, const char *name)
{
    size_t size = strlen(name) + 1;
    member *entry = calloc(1, sizeof *entry + size);
    if (!entry)
        return NULL;
    entry->name = memcpy(entry->storage, name, size);
    if (!tsearch(entry, &roster->by_name, compare)) {
        free(entry);
        return NULL;
    }
    lull__list_append(&roster->members, &entry->link);
    return entry;
}

static void warn(const lull__roster *roster, member *entry, const char *why)
{
    if (!entry->warned)
        lull__log(LULL_LOG_WARNING, "skipping the entry \"%.200s\" of %s: %s", entry->name,
                  roster->registry->url.shown.text, why);
    entry->warned = true;
}

static void read_address(lull__roster *roster, member *entry, const char *text)
{
    lull__reason reason;
    int r = lull__address_parse(entry->addresses, text, -1, &reason);
    /* A registry on the network has no business naming this host's sockets. */
    bool local = r == 0 && entry->addresses->any.sa_family == AF_UNIX;
    if (local && roster->registry->url.scheme != LULL__DIR)
        warn(roster, entry, "only dir:// lists a Unix socket");
    else if (!local && !lull__is_dialable(text, -1, &reason))
        warn(roster, entry, reason.text);
    else if (r == -ENOENT)
        entry->look_up_at = 0;
    else
        entry->count = 1;
}

int lull__roster_put(lull__roster *roster, const char *name, const char *address, const char *fault)
{
    lull__endpoint text;
    snprintf(text.text, sizeof text.text, "%s", address ? address : "");
    member *entry = find(roster, name);
    if (entry && strcmp(entry->text.text, text.text) == 0) {
        entry->doubted = false;
        return 0;
    }
    if (entry)
        drop(roster, entry);
    entry = add(roster, name);
    if (!entry)
        return lull__registry_fail_errno(roster->registry, -ENOMEM, "the list");
    entry->text = text;
    entry->look_up_at = LULL__NEVER;
    if (address)
        read_address(roster, entry, address);
    else
        warn(roster, entry, fault);
    roster->changed |= entry->count > 0;
    return 0;
}

void lull__roster_remove(lull__roster *roster, const char *name)
{
    member *entry = find(roster, name);
    if (entry)
        drop(roster, entry);
}

void lull__roster_doubt(lull__roster *roster)
{
    LULL__LIST_FOREACH (link, &roster->members)
        member_of(link)->doubted = true;
}

void lull__roster_sweep(lull__roster *roster)
{
    LULL__LIST_FOREACH (link, &roster->members)
        if (member_of(link)->doubted)
            drop(roster, member_of(link));
}

/* If it fails, the name keeps the addresses that it had. */
static void look_up(lull__roster *roster, member *entry)
{
    lull__address found[MAX_ADDRESSES_PER_NAME];
    lull__reason reason;
    int count = lull__address_resolve(found, LULL__COUNT(found), entry->text.text, &reason);
    entry->look_up_at = lull__now() + (count < 0 ? FAILED_LOOK_UP_INTERVAL : LOOK_UP_INTERVAL);
    if (count < 0 && entry->count == 0)
        warn(roster, entry, reason.text);
    if (count < 0)
        return;
    entry->count = (size_t)count;
    memcpy(entry->addresses, found, entry->count * sizeof *found);
    roster->changed = true;
}

void lull__roster_look_up(lull__roster *roster)
{
    lull__time now = lull__now();
    LULL__LIST_FOREACH (link, &roster->members)
        if (member_of(link)->look_up_at <= now && !roster->registry->errand.stopping)
            look_up(roster, member_of(link));
}

ssize_t lull__roster_collect(lull__roster *roster, lull__address **ret)
{
    size_t count = 0;
    LULL__LIST_FOREACH (link, &roster->members)
        count += member_of(link)->count;
    lull__address *all = calloc(count + 1, sizeof *all);
    if (!all)
        return lull__registry_fail_errno(roster->registry, -ENOMEM, "the list");
    *ret = all;
    LULL__LIST_FOREACH (link, &roster->members)
        all = mempcpy(all, member_of(link)->addresses, member_of(link)->count * sizeof *all);
    roster->changed = false;
    return (ssize_t)count;
}

#include "server/nats/urls.h"

#include "core/base/buffer.h"
#include "server/base/percent.h"

static bool has_valid_port(const char *host) {
    const char *bracket = strrchr(host, ']'), *colon = strrchr(bracket ? bracket : host, ':');
    return !colon || strspn(colon + 1, "0123456789") == strcspn(colon + 1, "/");
}

static bool add_url(NatsUrls *urls, const char *text) {
    const char *scheme_end = strstr(text, "://"), *user = scheme_end ? scheme_end + 3 : text;
    const char *at = strrchr(user, '@'), *host = at ? at + 1 : user;
    const char *colon = at ? memchr(user, ':', (size_t)(at - user)) : NULL;
    Buffer address = {0};
    buffer_format(&address, "%.*s%s", (int)(user - text), text, host);
    vector_push(urls, (NatsUrl){
                          buffer_string(&address),
                          at ? memory_text(user, (size_t)((colon ? colon : at) - user)) : NULL,
                          colon ? memory_text(colon + 1, (size_t)(at - colon - 1)) : NULL,
                      });
    return has_valid_port(host);
}

static void share_first_user(NatsUrls *urls) {
    const NatsUrl *first = NULL;
    vector_each (url, urls) {
        if (url->user && !first) first = url;
    }
    vector_each (url, urls) {
        if (url->user || !first) continue;
        url->user = memory_duplicate_text(first->user);
        url->password = first->password ? memory_duplicate_text(first->password) : NULL;
    }
}

bool nats_urls_read(NatsUrls *urls, const char *list) {
    char *copy = memory_duplicate_text(list), *rest = copy;
    bool valid = true;
    for (const char *text; (text = strtok_r(rest, ", \t\r\n", &rest));)
        valid &= add_url(urls, text);
    free(copy);
    share_first_user(urls);
    return valid && urls->count;
}

void nats_urls_free(NatsUrls *urls) {
    vector_each (url, urls) {
        free(url->address);
        free(url->user);
        free(url->password);
    }
    vector_free(urls);
}

static bool decode(char *text) {
    size_t size = text ? strlen(text) : 0;
    return size && percent_decode(text) != size;
}

bool nats_url_decode(NatsUrl *url) {
    bool in_user = decode(url->user), in_password = decode(url->password);
    return in_user || in_password;
}

#include "protocol/stream/cursor.h"

#include <openssl/evp.h>

static const char DIGITS[] = "0123456789abcdef";

typedef struct Block {
    uint32_t stamp, heard, serial, check;
} Block;

struct CursorKeys {
    EVP_CIPHER_CTX *ciphers[2]; // To decrypt, and to encrypt.
    uint32_t last_serial;
};

static CursorKeys *keys_of(Subscriptions *all) {
    const Platform *platform = all->hosted->settings->platform;
    if (all->cursor_keys) return all->cursor_keys;
    CursorKeys *keys = all->cursor_keys = memory_zeroed(1, sizeof *keys);
    uint64_t key[] = {platform_random(platform), platform_random(platform)};
    for (int encrypts = 0; encrypts < 2; encrypts++) {
        EVP_CIPHER_CTX *cipher = keys->ciphers[encrypts] = EVP_CIPHER_CTX_new();
        if (!cipher ||
            !EVP_CipherInit(cipher, EVP_aes_128_ecb(), (unsigned char *)key, NULL, encrypts)) {
            memory_exhausted(sizeof key);
        }
        EVP_CIPHER_CTX_set_padding(cipher, 0);
    }
    return keys;
}

void cursor_keys_destroy(CursorKeys *keys) {
    if (!keys) return;
    EVP_CIPHER_CTX_free(keys->ciphers[0]);
    EVP_CIPHER_CTX_free(keys->ciphers[1]);
    free(keys);
}

static uint32_t check_of(const SharedSubscription *subscription, Cursor cursor) {
    uint64_t counts = hash_mix(cursor.stamp, cursor.heard);
    return (uint32_t)hash_mix(hash_mix(subscription->hash, counts),
                              subscription->all->hosted->epoch);
}

void cursor_write(char text[CURSOR_LENGTH + 1], const SharedSubscription *subscription,
                  Cursor cursor) {
    CursorKeys *keys = keys_of(subscription->all);
    Block block = {(uint32_t)cursor.stamp, (uint32_t)cursor.heard, ++keys->last_serial,
                   check_of(subscription, cursor)};
    unsigned char bytes[sizeof block];
    EVP_CipherUpdate(keys->ciphers[1], bytes, &(int){0}, (unsigned char *)&block, sizeof block);
    for (size_t index = 0; index < sizeof bytes; index++) {
        *text++ = DIGITS[bytes[index] >> 4];
        *text++ = DIGITS[bytes[index] & 15];
    }
    *text = '\0';
}

// The latest count up to `now` that has this low half.
static uint64_t widen(uint32_t low, uint64_t now) {
    return now - (uint32_t)((uint32_t)now - low);
}

bool cursor_read(const char *text, const SharedSubscription *subscription, Cursor *cursor) {
    if (strspn(text, DIGITS) != CURSOR_LENGTH || text[CURSOR_LENGTH]) return false;
    Block block;
    unsigned char bytes[sizeof block] = {0};
    for (size_t index = 0; index < CURSOR_LENGTH; index++) {
        bytes[index / 2] = bytes[index / 2] << 4 | (strchr(DIGITS, text[index]) - DIGITS);
    }
    EVP_CipherUpdate(keys_of(subscription->all)->ciphers[0], (unsigned char *)&block, &(int){0},
                     bytes, sizeof bytes);
    const EventBacklog *backlog = subscription->options.backlog;
    Cursor given = {widen(block.stamp, world_latest_stamp(subscription->world)),
                    widen(block.heard, backlog ? backlog->heard : 0)};
    if (block.check != check_of(subscription, given)) return false;
    *cursor = given;
    return true;
}

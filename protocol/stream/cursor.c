#include "protocol/stream/cursor.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <stdio.h>

static const char DIGITS[] = "0123456789abcdef";

typedef struct Block {
    uint32_t count, serial;
    uint64_t check;
} Block;

enum { BLOCK_LENGTH = 2 * sizeof(Block) };

struct CursorKeys {
    EVP_CIPHER_CTX *ciphers[2]; // To decrypt, and to encrypt.
    uint32_t last_serial;
};

static CursorKeys *keys_of(Subscriptions *all) {
    const Platform *platform = all->hosted->services->platform;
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

static uint64_t check_of(const Subscriptions *all, uint64_t owner, uint64_t count) {
    return hash_mix(hash_mix(owner, count), all->hosted->epoch);
}

static void write_block(char *text, Subscriptions *all, uint64_t owner, uint64_t count) {
    CursorKeys *keys = keys_of(all);
    Block block = {(uint32_t)count, ++keys->last_serial, check_of(all, owner, count)};
    unsigned char bytes[sizeof block];
    EVP_CipherUpdate(keys->ciphers[1], bytes, &(int){0}, (unsigned char *)&block, sizeof block);
    for (size_t index = 0; index < sizeof bytes; index++) {
        *text++ = DIGITS[bytes[index] >> 4];
        *text++ = DIGITS[bytes[index] & 15];
    }
    *text = '\0';
}

void cursor_write(char text[MAX_CURSOR_LENGTH + 1], const SharedSubscription *subscription,
                  Cursor cursor) {
    const EventBacklog *backlog = subscription->options.backlog;
    write_block(text, subscription->all, subscription->hash, cursor.stamp);
    if (subscription->all->hosted->source) {
        snprintf(text + BLOCK_LENGTH, BLOCK_LENGTH + 1, "@%" PRIu64,
                 wd_world_tick_count(subscription->world));
    } else if (backlog) {
        write_block(text + BLOCK_LENGTH, subscription->all, backlog->serial, cursor.heard);
    }
}

uint64_t cursor_past_tick(const char *text) {
    bool is_past = strspn(text, DIGITS) == BLOCK_LENGTH && text[BLOCK_LENGTH] == '@';
    return is_past ? strtoull(text + BLOCK_LENGTH + 1, NULL, 10) : 0;
}

// Sets `*count` if that owner gave the block, when the count was at most `latest`.
static bool read_block(const char *text, Subscriptions *all, uint64_t owner, uint64_t latest,
                       uint64_t *count) {
    Block block;
    unsigned char bytes[sizeof block] = {0};
    for (size_t index = 0; index < BLOCK_LENGTH; index++) {
        bytes[index / 2] = bytes[index / 2] << 4 | (strchr(DIGITS, text[index]) - DIGITS);
    }
    EVP_CipherUpdate(keys_of(all)->ciphers[0], (unsigned char *)&block, &(int){0}, bytes,
                     sizeof bytes);
    uint64_t given = latest - (uint32_t)((uint32_t)latest - block.count);
    if (block.check != check_of(all, owner, given)) return false;
    *count = given;
    return true;
}

Cursor cursor_read(const char *text, const SharedSubscription *subscription) {
    const EventBacklog *backlog = subscription->options.backlog;
    Subscriptions *all = subscription->all;
    Cursor cursor = {.heard = backlog ? backlog->heard : 0};
    size_t length = backlog ? 2 * BLOCK_LENGTH : BLOCK_LENGTH;
    bool is_ours = text && strspn(text, DIGITS) == length && !text[length];
    if (is_ours) {
        read_block(text, all, subscription->hash, world_latest_stamp(subscription->world),
                   &cursor.stamp);
    }
    if (backlog && text) {
        cursor.lost = !is_ours || !read_block(text + BLOCK_LENGTH, all, backlog->serial,
                                              backlog->heard, &cursor.heard);
    }
    return cursor;
}

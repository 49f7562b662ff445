#include "protocol/stream/cursor.h"

#include <openssl/evp.h>

#include "protocol/stream/inbox.h"

static const char DIGITS[] = "0123456789abcdef";

typedef struct Block {
    uint32_t stamp, heard, serial, check;
} Block;

struct CursorKeys {
    EVP_CIPHER_CTX *ciphers[2]; // To decrypt, and to encrypt.
    uint32_t last_serial;
};

static CursorKeys *keys_of(Hub *hub) {
    if (hub->cursor_keys) return hub->cursor_keys;
    CursorKeys *keys = hub->cursor_keys = memory_zeroed(1, sizeof *keys);
    uint64_t key[] = {hub->host.random(hub->host.self), hub->host.random(hub->host.self)};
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

static uint32_t check_of(const Channel *channel, Cursor cursor) {
    uint64_t counts = hash_mix(cursor.stamp, cursor.heard);
    return (uint32_t)hash_mix(hash_mix(channel->hash, counts), channel->hosted->epoch);
}

void cursor_write(char text[CURSOR_LENGTH + 1], const Channel *channel, Cursor cursor) {
    CursorKeys *keys = keys_of(channel->hosted->hub);
    Block block = {(uint32_t)cursor.stamp, (uint32_t)cursor.heard, ++keys->last_serial,
                   check_of(channel, cursor)};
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

bool cursor_read(const char *text, const Channel *channel, Cursor *cursor) {
    if (strspn(text, DIGITS) != CURSOR_LENGTH || text[CURSOR_LENGTH]) return false;
    Block block;
    unsigned char bytes[sizeof block] = {0};
    for (size_t index = 0; index < CURSOR_LENGTH; index++) {
        bytes[index / 2] = bytes[index / 2] << 4 | (strchr(DIGITS, text[index]) - DIGITS);
    }
    EVP_CipherUpdate(keys_of(channel->hosted->hub)->ciphers[0], (unsigned char *)&block, &(int){0},
                     bytes, sizeof bytes);
    const Inbox *inbox = channel->options.inbox;
    Cursor given = {widen(block.stamp, world_latest_stamp(channel->hosted->world)),
                    widen(block.heard, inbox ? inbox->heard : 0)};
    if (block.check != check_of(channel, given)) return false;
    *cursor = given;
    return true;
}

#include "tests/support/past_disk.h"

static PastFile *find_file(const PastDisk *disk, const char *name) {
    vector_each (file, &disk->files) {
        if (strcmp(file->name, name) == 0) return file;
    }
    return NULL;
}

static const char *write_file(void *self, const char *name, uint64_t offset, const Buffer *bytes,
                              bool syncs) {
    (void)syncs;
    PastDisk *disk = self;
    if (disk->is_off) return NULL;
    if (!offset) vector_push(&disk->files, (PastFile){memory_duplicate_text(name)});
    Buffer *file = &find_file(disk, name)->bytes;
    assert(file->size == offset);
    buffer_append(file, bytes->bytes, bytes->size / (disk->is_full ? 2 : 1));
    return disk->is_full ? "the disk is full" : NULL;
}

static const char *read_file(void *self, const char *name, uint64_t offset, void *to, size_t size) {
    const PastFile *file = find_file(self, name);
    if (!file || offset + size > file->bytes.size) return "it is cut short";
    memcpy(to, file->bytes.bytes + offset, size);
    return NULL;
}

static const char *cut_file(void *self, const char *name, uint64_t size) {
    PastDisk *disk = self;
    PastFile *file = disk->is_off ? NULL : find_file(disk, name);
    if (file) file->bytes.size = size;
    if (!file || size) return NULL;
    free(file->name);
    buffer_free(&file->bytes);
    vector_erase(&disk->files, (size_t)(file - disk->files.items), 1);
    return NULL;
}

void past_disk_open(PastDisk *disk, Hub *hub) {
    const Services *services = hub_services(hub);
    disk->is_off = false;
    archive_use_files(services->archive, (PastFiles){disk, write_file, read_file, cut_file});
    for (size_t left = disk->files.count; left; left--) {
        const PastFile *file = &disk->files.items[disk->files.count - left];
        char *name = memory_duplicate_text(file->name);
        archive_restore_file(services->archive, services->worlds, name, file->bytes.size);
        free(name);
    }
    hub_resume_pasts(hub);
}

void past_disk_free(PastDisk *disk) {
    disk->is_off = false;
    while (disk->files.count) cut_file(disk, vector_last(&disk->files).name, 0);
    vector_free(&disk->files);
}

void past_disk_damage(PastDisk *disk, size_t place) {
    Buffer *bytes = disk->files.count ? &disk->files.items[place % disk->files.count].bytes : NULL;
    if (bytes) bytes->bytes[place / disk->files.count % bytes->size] ^= 0x10;
}

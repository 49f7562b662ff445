// Draws every entity that has a Position, in an SDL2 window.
//
//     cc window.c -o window $(pkg-config --cflags --libs worldd-client sdl2)
//     ./window [ADDRESS [QUERY]]
#include <SDL2/SDL.h>
#include <stdio.h>
#include <worldd/client.h>

enum { DOT_PIXELS = 7, MARGIN_PIXELS = 24, FRAME_MS = 16 };

typedef struct Scene {
    bool has_bounds;
    SDL_FPoint min, max; // Of every position seen so far.
    bool has_ended;
} Scene;

static bool read_position(const cJSON *data, SDL_FPoint *point) {
    const cJSON *position = cJSON_GetObjectItemCaseSensitive(data, "Position");
    const cJSON *x = cJSON_GetObjectItemCaseSensitive(position, "x");
    const cJSON *y = cJSON_GetObjectItemCaseSensitive(position, "y");
    if (!cJSON_IsNumber(x) || !cJSON_IsNumber(y)) return false;
    *point = (SDL_FPoint){(float)x->valuedouble, (float)y->valuedouble};
    return true;
}

static void widen_bounds(uint64_t entity, const cJSON *data, void *user) {
    (void)entity;
    Scene *scene = user;
    SDL_FPoint point;
    if (!read_position(data, &point)) return;
    if (!scene->has_bounds) scene->min = scene->max = point;
    scene->has_bounds = true;
    scene->min = (SDL_FPoint){SDL_min(scene->min.x, point.x), SDL_min(scene->min.y, point.y)};
    scene->max = (SDL_FPoint){SDL_max(scene->max.x, point.x), SDL_max(scene->max.y, point.y)};
}

static void end_scene(const wd_client_error *error, void *user) {
    fprintf(stderr, "%s\n", error->message);
    ((Scene *)user)->has_ended = true;
}

static void draw(SDL_Renderer *renderer, const Scene *scene, const wd_stream_row *rows,
                 size_t count) {
    static const SDL_Color colours[] = {
        {97, 175, 239}, {229, 192, 123}, {152, 195, 121}, {224, 108, 117}, {198, 120, 221}};
    int width, height;
    SDL_GetRendererOutputSize(renderer, &width, &height);
    SDL_FPoint min = scene->min, max = scene->max, point;
    float scale = SDL_min((width - 2 * MARGIN_PIXELS) / SDL_max(max.x - min.x, 1e-3F),
                          (height - 2 * MARGIN_PIXELS) / SDL_max(max.y - min.y, 1e-3F));
    SDL_SetRenderDrawColor(renderer, 24, 26, 32, 255);
    SDL_RenderClear(renderer);
    for (size_t i = 0; i < count; i++) {
        if (!read_position(rows[i].data, &point)) continue;
        SDL_FRect dot = {(width - DOT_PIXELS) / 2.0F + (point.x - (min.x + max.x) / 2) * scale,
                         (height - DOT_PIXELS) / 2.0F - (point.y - (min.y + max.y) / 2) * scale,
                         DOT_PIXELS, DOT_PIXELS};
        SDL_Color colour = colours[rows[i].entity % SDL_arraysize(colours)];
        SDL_SetRenderDrawColor(renderer, colour.r, colour.g, colour.b, 255);
        SDL_RenderFillRectF(renderer, &dot);
    }
    SDL_RenderPresent(renderer);
}

static bool wants_to_quit(void) {
    for (SDL_Event event; SDL_PollEvent(&event);)
        if (event.type == SDL_QUIT) return true;
    return false;
}

int main(int argc, char **argv) {
    SDL_Window *window;
    SDL_Renderer *renderer;
    if (SDL_Init(SDL_INIT_VIDEO) != 0 ||
        SDL_CreateWindowAndRenderer(900, 700, SDL_WINDOW_RESIZABLE, &window, &renderer) != 0) {
        fprintf(stderr, "%s\n", SDL_GetError());
        return 1;
    }

    // In the background: the window opens at once, and the daemon may come and go.
    wd_client_error error;
    wd_client_desc client_desc = {.address = argc > 1 ? argv[1] : NULL, .background = true};
    wd_client *client = wd_client_connect(&client_desc, &error);
    Scene scene = {0};
    wd_stream_desc stream_desc = {
        .query = argc > 2 ? argv[2] : "Position",
        .options = "{\"window\": 2}", // If drawing falls behind, skip frames.
        .added = widen_bounds,
        .changed = widen_bounds,
        .ended = end_scene,
        .user = &scene,
    };
    wd_stream *stream = client ? wd_client_subscribe(client, &stream_desc, &error) : NULL;
    if (!stream) end_scene(&error, &scene);

    while (!scene.has_ended && !wants_to_quit()) {
        bool is_connected = wd_client_poll(client, 0);
        size_t count;
        const wd_stream_row *rows = wd_stream_rows(stream, &count);
        draw(renderer, &scene, rows, count);

        char title[64];
        snprintf(title, sizeof title, "%zu entities%s", count, is_connected ? "" : ", connecting");
        if (SDL_strcmp(title, SDL_GetWindowTitle(window)) != 0) {
            SDL_SetWindowTitle(window, title);
            puts(title);
            fflush(stdout);
        }
        SDL_Delay(FRAME_MS);
    }

    wd_client_close(client);
    SDL_DestroyRenderer(renderer);
    SDL_DestroyWindow(window);
    SDL_Quit();
    return scene.has_ended;
}

#include "protocol/codec/region.h"

// Every list of a region must be as long as the first.
static wd_status check_dimensions(Decoder *decoder, const Json *list, wd_within *within) {
    if (!list->size || list->size > 3 || (within->dimensions && within->dimensions != list->size)) {
        return fail(decoder->failure, list, WD_INVALID_QUERY,
                    "a region has 1 to 3 axes, and a coordinate for each");
    }
    within->dimensions = list->size;
    return WD_OK;
}

static wd_status read_coordinate(Decoder *decoder, const Json *json, double *coordinate) {
    TRY(expect_type(decoder->failure, json, WD_INVALID_QUERY, IS_NUMBER));
    *coordinate = json_double(json);
    if (isfinite(*coordinate)) return WD_OK;
    return fail(decoder->failure, json, WD_INVALID_QUERY, "this number is too large");
}

static wd_status read_point(Decoder *decoder, const Json *list, wd_within *within, double *point) {
    if (!list) return WD_OK;
    TRY(check_dimensions(decoder, list, within));
    json_each (item, list) TRY(read_coordinate(decoder, item, point++));
    return WD_OK;
}

static wd_status read_ring(Decoder *decoder, const Json *list, wd_ring *ring) {
    TRY(expect_type(decoder->failure, list, WD_INVALID_QUERY, IS_LIST));
    double(*point)[2] = arena_allocate(decoder->arena, list->size * sizeof *point);
    *ring = (wd_ring){(const double(*)[2])point, list->size};
    json_each (item, list) {
        // GeoJSON allows a height after the two.
        if (item->type != JSON_ARRAY || item->size < 2 || item->size > 3) {
            return fail(decoder->failure, item, WD_INVALID_QUERY,
                        "expected a point: a polygon is a list of rings, such as [[[0, 0], [4, 0], "
                        "[0, 3]]]");
        }
        TRY(read_coordinate(decoder, item + 1, &(*point)[0]));
        TRY(read_coordinate(decoder, item + 2, &(*point++)[1]));
        if (item->size == 3) TRY(read_coordinate(decoder, item + 3, &(double){0}));
    }
    return WD_OK;
}

static wd_status read_polygon(Decoder *decoder, const Json *list, wd_region *region) {
    wd_ring *ring = arena_allocate(decoder->arena, (list->size + 1) * sizeof *ring);
    region->rings = ring;
    region->ring_count = list->size;
    region->within.dimensions = 2;
    json_each (item, list) TRY(read_ring(decoder, item, ring++));
    return WD_OK;
}

// The members that regions and distances share.
typedef struct Place {
    const Json *component, *axes, *geo, *center, *around;
} Place;

static wd_status read_place(Decoder *decoder, const Json *json, const Place *place,
                            wd_region *region) {
    wd_within *within = &region->within;
    region->geo = json_is_true(place->geo);
    TRY(read_component(decoder, place->component, WD_INVALID_QUERY, &within->component));
    TRY(read_point(decoder, place->center, within, within->center));
    if (place->around) TRY(read_entity(decoder, place->around, WD_INVALID_QUERY, &within->around));
    if (!place->axes && within->dimensions == 1 && !region->geo) {
        return fail(decoder->failure, json, WD_INVALID_QUERY,
                    "a region of one axis names it in \"axes\"");
    }
    if (!place->axes) return WD_OK;
    TRY(check_dimensions(decoder, place->axes, within));
    const char **name = within->axes;
    json_each (axis, place->axes) {
        TRY(expect_type(decoder->failure, axis, WD_INVALID_QUERY, IS_STRING));
        *name++ = axis->text;
    }
    return WD_OK;
}

wd_status read_within(Decoder *decoder, const Json *json, wd_region *region) {
    Place place = {0};
    const Json *radius = NULL, *min = NULL, *max = NULL, *polygon = NULL;
    TRY(read_members(decoder->failure, json, WD_INVALID_QUERY,
                     (Member[]){{"component", IS_STRING, &place.component, true},
                                {"center", IS_LIST, &place.center},
                                {"radius", IS_NUMBER, &radius},
                                {"geo", IS_BOOL, &place.geo},
                                {"axes", IS_LIST, &place.axes},
                                {"around", IS_ENTITY, &place.around},
                                {"min", IS_LIST, &min},
                                {"max", IS_LIST, &max},
                                {"polygon", IS_LIST, &polygon},
                                {0}}));
    *region = (wd_region){.within.box = min && max};
    wd_within *within = &region->within;
    bool is_pair = within->box || (radius && (place.center || place.around));
    size_t shape_members = json->size - 1 - (place.axes != NULL) - (place.geo != NULL);
    if (polygon ? shape_members != 1 : !is_pair || shape_members != 2) {
        return fail(decoder->failure, json, WD_INVALID_QUERY,
                    "a region has \"center\" and \"radius\", \"around\" and \"radius\", "
                    "\"min\" and \"max\", or \"polygon\"");
    }
    TRY(read_point(decoder, min, within, within->min));
    TRY(read_point(decoder, max, within, within->max));
    if (radius) TRY(read_coordinate(decoder, radius, &within->radius));
    if (polygon) TRY(read_polygon(decoder, polygon, region));
    return read_place(decoder, json, &place, region);
}

wd_status read_distance(Decoder *decoder, const Json *json, wd_region *region) {
    Place place = {0};
    TRY(read_members(decoder->failure, json, WD_INVALID_QUERY,
                     (Member[]){{"component", IS_STRING, &place.component, true},
                                {"center", IS_LIST, &place.center},
                                {"geo", IS_BOOL, &place.geo},
                                {"axes", IS_LIST, &place.axes},
                                {"around", IS_ENTITY, &place.around},
                                {0}}));
    *region = (wd_region){0};
    if (!place.center != !place.around) return read_place(decoder, json, &place, region);
    return fail(decoder->failure, json, WD_INVALID_QUERY,
                "a distance has one of \"center\" and \"around\"");
}

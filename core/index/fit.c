// Choosing the size of a grid's cells from where its points are.
#include "core/index/shape.h"

enum { SAMPLES = 256, POINTS_A_CELL = 4 };

typedef struct Sample {
    size_t count;
    Scalar along[3][SAMPLES];
} Sample;

static void take_sample(const wd_world *world, const IndexShape *shape, size_t rows,
                        Sample *sample) {
    size_t step = rows / SAMPLES + 1, row = 0;
    vector_each (table, &world->tables) {
        if (!shape_holds(shape, *table)) continue;
        for (; row < (*table)->count; row += step) {
            double point[3];
            const Column *column = table_column(*table, shape->component);
            if (!space_read(&shape->space, column_at(column, row), point)) continue;
            for (size_t axis = 0; axis < 3; axis++)
                sample->along[axis][sample->count].real = point[axis];
            sample->count++;
        }
        row -= (*table)->count;
    }
}

// Twice the stretch that the middle half takes up, so that a few strays do not count.
static double spread(Scalar *values, size_t count) {
    if (!count) return 0;
    qsort(values, count, sizeof *values, scalar_order(WD_F64));
    return 2 * (values[count * 3 / 4].real - values[count / 4].real);
}

double shape_fit_cells(const wd_world *world, const IndexShape *shape, size_t rows) {
    Sample sample = {0};
    Scalar spreads[3];
    take_sample(world, shape, rows, &sample);
    for (size_t axis = 0; axis < 3; axis++)
        spreads[axis].real = spread(sample.along[axis], sample.count);
    qsort(spreads, 3, sizeof *spreads, scalar_order(WD_F64));
    // An axis along which the points lie closer than a cell is wide does not part them.
    double volume = (double)POINTS_A_CELL / (double)MAX(rows, 1), side = 0;
    for (size_t axes = 1; axes <= 3 && spreads[3 - axes].real > side; axes++) {
        volume *= spreads[3 - axes].real;
        side = pow(volume, 1 / (double)axes);
    }
    return side > 1e-30 && side < 1e30 ? 1 / side : 1;
}

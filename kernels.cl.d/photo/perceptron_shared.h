/* What the host and perceptron.cl share. Both compile this file, so a change here does need a
 * rebuild.
 *
 * A perceptron has two hidden layers of HIDDEN rectified units, and one output. Its weights are
 * rows of HIDDEN, one for each unit: a row for each input, and one of biases; the same for the
 * second layer; and the output's row, followed by its bias. */
#ifndef SETTLE_PERCEPTRON_SHARED_H
#define SETTLE_PERCEPTRON_SHARED_H

enum { HIDDEN = 32 };

#define SECOND_LAYER(inputs) (((inputs) + 1) * HIDDEN)
#define OUTPUT_LAYER(inputs) (SECOND_LAYER(inputs) + (HIDDEN + 1) * HIDDEN)
#define WEIGHT_COUNT(inputs) (OUTPUT_LAYER(inputs) + HIDDEN + 1)

#endif

// Finds an inclusion from noisy measurements at 16 electrodes, by Metropolis-Hastings sampling.
//
//   tybec eit disc.msh --electrodes electrodes.txt --ground 17 --count 8 --emit c
//   cc -O2 -Ibuild sample.c build/disc.c -o sample -lm
//   ./sample disc.msh inclusion.svg
//
// Each element is background or inclusion, and the prior charges for each side between the two.
// Eight chains run side by side, one in each problem of the generated forward map.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "disc.h"

enum { CHAINS = 8, POTENTIALS = 16 * 16, MAX_NODES = 4096, MAX_ELEMENTS = 8192, BURN_IN = 12000, SAMPLES = 8000 };

static const double BACKGROUND = 1, INCLUSION = 4, NOISE = 0.002, SIDE_COST = 1.2, PI = 3.14159265358979323846;
static const struct { double x, y, radius; } TRUTH = {0.4, 0.3, 0.27};

static struct { double x, y; } nodes[MAX_NODES + 1];
static struct { int corners[3], neighbours[3], sides; double x, y, area, mean; } elements[MAX_ELEMENTS];
static int count;
static double sigma[CHAINS * MAX_ELEMENTS], potentials[CHAINS * POTENTIALS], measured[POTENTIALS];

static void fail(const char *what, const char *path) {
  fprintf(stderr, "cannot %s %s\n", what, path);
  exit(1);
}

// Between 0 and 1, both left out.
static double uniform(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return ((double)(state >> 12) + 0.5) * 0x1p-52;
}

static double normal(void) {
  const double radius = sqrt(-2 * log(uniform()));
  return radius * cos(2 * PI * uniform());
}

// Gmsh 2.2, in which only a node's line has four numbers and only a triangle's has eight.
static void read_mesh(const char *path) {
  FILE *file = fopen(path, "r");
  if (!file) fail("read", path);
  for (char line[256]; fgets(line, sizeof line, file);) {
    double n[8];
    const int read = sscanf(line, "%lf %lf %lf %lf %lf %lf %lf %lf", n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7);
    if (read == 4 && n[0] >= 1 && n[0] <= MAX_NODES) {
      nodes[(int)n[0]].x = n[1];
      nodes[(int)n[0]].y = n[2];
    } else if (read == 8) {
      if (count == MAX_ELEMENTS || fmin(fmin(n[5], n[6]), n[7]) < 1 || fmax(fmax(n[5], n[6]), n[7]) > MAX_NODES) fail("hold", path);
      for (int corner = 0; corner < 3; corner++) elements[count].corners[corner] = (int)n[5 + corner];
      count++;
    }
  }
  fclose(file);
  if (count == 0) fail("find triangles in", path);
}

static void measure_elements(void) {
  for (int e = 0; e < count; e++) {
    const int *c = elements[e].corners;
    for (int corner = 0; corner < 3; corner++) {
      elements[e].x += nodes[c[corner]].x / 3;
      elements[e].y += nodes[c[corner]].y / 3;
      elements[e].area += nodes[c[corner]].x * (nodes[c[(corner + 1) % 3]].y - nodes[c[(corner + 2) % 3]].y) / 2;
    }
    for (int other = 0; other < count && elements[e].sides < 3; other++) {
      int shared = 0;
      for (int pair = 0; pair < 9; pair++) shared += c[pair / 3] == elements[other].corners[pair % 3];
      if (shared == 2) elements[e].neighbours[elements[e].sides++] = other;
    }
  }
}

static void simulate_measurements(void) {
  for (int at = 0; at < CHAINS * count; at++) {
    const int e = at % count;
    sigma[at] = hypot(elements[e].x - TRUTH.x, elements[e].y - TRUTH.y) < TRUTH.radius ? INCLUSION : BACKGROUND;
  }
  disc(sigma, potentials);
  for (int k = 0; k < POTENTIALS; k++) measured[k] = potentials[k] + NOISE * normal();
  for (int at = 0; at < CHAINS * count; at++) sigma[at] = BACKGROUND;
}

static double negative_log_likelihood(int chain) {
  double sum = 0;
  for (int k = 0; k < POTENTIALS; k++) sum += pow(potentials[chain * POTENTIALS + k] - measured[k], 2);
  return sum / (2 * NOISE * NOISE);
}

static void flip(int at) { sigma[at] = BACKGROUND + INCLUSION - sigma[at]; }

// The prior is cheap, so it has its say first, and only a flip that it accepts costs a solve.
// Each try is a step of the chain, in which the state counts toward the mean.
static int propose(int chain, int *tries) {
  const double *state = sigma + chain * count;
  for (*tries = 1;; ++*tries) {
    const int e = (int)(uniform() * count);
    int more_sides = 0;
    for (int n = 0; n < elements[e].sides; n++) more_sides += state[elements[e].neighbours[n]] == state[e] ? 1 : -1;
    if (uniform() < exp(-SIDE_COST * more_sides)) return chain * count + e;
  }
}

static void sample(void) {
  double energy[CHAINS], steps = 0;
  disc(sigma, potentials);
  for (int chain = 0; chain < CHAINS; chain++) energy[chain] = negative_log_likelihood(chain);
  for (int step = 0; step < BURN_IN + SAMPLES; step++) {
    // The data is let in slowly, so that no chain is caught by its first guess.
    const double temperature = step < BURN_IN ? pow(100, 1 - (double)step / BURN_IN) : 1;
    int flipped[CHAINS];
    for (int chain = 0, tries; chain < CHAINS; chain++) {
      flipped[chain] = propose(chain, &tries);
      if (step >= BURN_IN) {
        for (int e = 0; e < count; e++) elements[e].mean += sigma[chain * count + e] == INCLUSION ? tries : 0;
        steps += tries;
      }
      flip(flipped[chain]);
    }
    disc(sigma, potentials);
    for (int chain = 0; chain < CHAINS; chain++) {
      const double proposed = negative_log_likelihood(chain);
      if (log(uniform()) * temperature < energy[chain] - proposed) energy[chain] = proposed;
      else flip(flipped[chain]);
    }
  }
  for (int e = 0; e < count; e++) elements[e].mean /= steps;
}

// The darker an element, the likelier it is in the inclusion. The ring is the true one.
static void draw(const char *path) {
  FILE *file = fopen(path, "w");
  if (!file) fail("write", path);
  fputs("<svg xmlns='http://www.w3.org/2000/svg' width='400' viewBox='-1.05 -1.05 2.1 2.1'>\n", file);
  for (int e = 0; e < count; e++) {
    fputs("<polygon points='", file);
    for (int n = 0; n < 3; n++) fprintf(file, "%.3f,%.3f ", nodes[elements[e].corners[n]].x, -nodes[elements[e].corners[n]].y);
    fprintf(file, "' fill='hsl(215,60%%,%.0f%%)'/>\n", 92 - 70 * elements[e].mean);
  }
  fprintf(file, "<circle cx='%g' cy='%g' r='%g' fill='none' stroke='#e65c00' stroke-width='0.012'/>\n</svg>\n", TRUTH.x, -TRUTH.y, TRUTH.radius);
  if (fclose(file)) fail("write", path);
}

int main(int argc, char **argv) {
  if (argc != 3) return fputs("usage: sample disc.msh PICTURE.svg\n", stderr), 2;
  read_mesh(argv[1]);
  measure_elements();
  simulate_measurements();
  sample();
  draw(argv[2]);
  double area = 0, x = 0, y = 0;
  for (int e = 0; e < count; e++) {
    const double share = elements[e].mean > 0.5 ? fabs(elements[e].area) : 0;
    area += share, x += share * elements[e].x, y += share * elements[e].y;
  }
  printf("true:  centre %.3f %.3f radius %.3f\n", TRUTH.x, TRUTH.y, TRUTH.radius);
  printf("found: centre %.3f %.3f radius %.3f\n", x / area, y / area, sqrt(area / PI));
  return 0;
}

// The coverage of one pixel, by the mathematics of cuda_kernels/shapes/paint/coverage.h and row_sweep.h.

layout(location = 0) flat in ivec3 outline;
layout(location = 1) flat in ivec3 rules;
layout(location = 2) flat in vec4 color;
layout(location = 3) flat in float opacity;

// The pixel becomes added + kept * below. For "max", GL takes the larger of added and below.
layout(location = 0, index = 0) out vec4 added;
layout(location = 0, index = 1) out vec4 kept;

const int kMostEdges = 12, kMostSlabs = 32, kSamples = 16;

// Mesa silently cuts every loop short once a shader has gone round 65,535 times in all. So the work
// on one pixel is rationed, and a shape that needs too much even so is reported.
const int kRation = 12000;
int work;
layout(std430, binding = 3) writeonly buffer Report { int was_cut_short; };

vec2 origin;  // The pixel's top-left corner.

// An edge, from its top to its bottom, relative to the pixel.
struct Slope {
  vec2 top, bottom;
  int direction;
};

float run_of(Slope slope) {
  return (slope.bottom.x - slope.top.x) / max(slope.bottom.y - slope.top.y, 1e-18);
}

float x_at(Slope slope, float y) {
  const bool top_is_far = abs(slope.top.x) - slope.top.y > 4096 + abs(slope.bottom.x) + slope.bottom.y;
  const vec2 anchor = top_is_far ? slope.bottom : slope.top;
  return anchor.x + (y - anchor.y) * run_of(slope);
}

bool is_near(int record) {
  const vec4 bounds = intBitsToFloat(records[record]) - origin.xyxy;
  return bounds.y <= 1 && bounds.w >= 0 && bounds.x <= 1;
}

// Runs BODY for each `slope` between the height Y and the pixel's bottom, apart from some at its right.
#define FOR_SLOPES_BELOW(Y, BODY)                                                            \
  for (int span = 0; span < outline.y; ++span) {                                             \
    ++work;                                                                                  \
    const int record = outline.x + kSpanRecords * span;                                      \
    if (!is_near(record)) {                                                                  \
      if (span % kBundleSpans == 0 && !is_near(record + 1)) span += kBundleSpans - 1;        \
      continue;                                                                              \
    }                                                                                        \
    const ivec2 own = records[record + 2].xy;                                                \
    for (int first = 0; first < own.y; first += kBlockEdges) {                               \
      ++work;                                                                                \
      if (!is_near(records_at.z + kBlockRecords * (own.x + first / kBlockEdges))) continue;  \
      work += kBlockEdges;                                                                   \
      const int start = vertices_at + own.x * kBlockEdges + first;                           \
      vec2 b = vertices[start] - origin;                                                     \
      for (int edge = 0; edge < min(kBlockEdges, own.y - first); ++edge) {                   \
        const vec2 a = b;                                                                    \
        b = vertices[start + edge + 1] - origin;                                             \
        if ((a.y > Y && b.y < 1) || (b.y > Y && a.y < 1)) {                                  \
          const Slope slope = a.y < b.y ? Slope(a, b, 1) : Slope(b, a, -1);                  \
          BODY;                                                                              \
        }                                                                                    \
      }                                                                                      \
    }                                                                                        \
  }

bool is_inside(int winding) { return (rules.y != 0 ? winding & 1 : winding) != 0; }

// The mean share of the pixel's width that lies right of a line between these two x.
float share_right_of(float x0, float x1) {
  const float low = min(x0, x1), high = max(x0, x1);
  const float from = clamp(low, 0, 1), to = clamp(high, 0, 1);
  const float inner = 1 - 0.5 * (from + to);
  if (from == to || (from == low && to == high)) return inner;
  return (from - low + (to - from) * inner) / (high - low);
}

float signed_area(Slope slope) {
  const float y0 = max(slope.top.y, 0), y1 = min(slope.bottom.y, 1);
  return slope.direction * (y1 - y0) * share_right_of(x_at(slope, y0), x_at(slope, y1));
}

float simple_coverage() {
  float area = 0;
  FOR_SLOPES_BELOW(0, area += signed_area(slope))
  return outline.z * area;
}

// The change in winding from far left up to (x, y).
int crossing(Slope slope, float x, float y) {
  return slope.top.y <= y && x_at(slope, y) <= x ? slope.direction : 0;
}

float centre_coverage() {
  int winding = 0;
  FOR_SLOPES_BELOW(0.5, winding += crossing(slope, 0.5, 0.5))
  return float(is_inside(winding));
}

// The slab that is being measured: the edges in it from left to right, as x, run and direction.
vec3 crossings[kMostEdges];
int crossing_count, left_winding;
float slab_end;

void enter(Slope slope, float y) {
  const bool is_active = slope.top.y <= y;
  const float x = is_active ? x_at(slope, y) : slope.top.x;
  const float last_x = slope.bottom.y > 1 ? x_at(slope, 1) : slope.bottom.x;
  if (max(x, last_x) <= 0) {
    if (is_active) left_winding += slope.direction;
    return;
  }
  if (min(x, last_x) >= 1) return;
  slab_end = min(slab_end, is_active ? slope.bottom.y : slope.top.y);
  if (!is_active || ++crossing_count > kMostEdges) return;
  const float slant = run_of(slope);
  int at = crossing_count - 1;
  for (; at > 0; --at) {
    const vec3 other = crossings[at - 1];
    if (other.x < x || (other.x == x && other.y <= slant)) break;
    crossings[at] = other;
  }
  crossings[at] = vec3(x, slant, slope.direction);
}

// Adds the slab that starts at y, and moves y to its end. False if it has too many edges.
bool add_slab(inout float y, inout float area) {
  crossing_count = left_winding = 0;
  slab_end = 1;
  FOR_SLOPES_BELOW(y, enter(slope, y))
  if (crossing_count > kMostEdges) return false;
  for (int i = 1; i < crossing_count; ++i) {
    const float gap = crossings[i].x - crossings[i - 1].x + 2e-5;
    const float closing = crossings[i - 1].y - crossings[i].y;
    if (closing * (slab_end - y) > gap) slab_end = min(slab_end, y + max(gap / closing, 2e-7));
  }
  const float height = slab_end - y;
  int winding = left_winding;
  float share = float(is_inside(winding));
  for (int i = 0; i < crossing_count; ++i) {
    const vec3 edge = crossings[i];
    const float change = float(is_inside(winding + int(edge.z))) - float(is_inside(winding));
    share += change * share_right_of(edge.x, edge.x + height * edge.y);
    winding += int(edge.z);
  }
  area += height * share;
  y = slab_end;
  return true;
}

ivec4 sample_windings[kSamples / 4];

void sample_slope(Slope slope, float y) {
  if (slope.top.y > y) return;
  const vec4 first = vec4(x_at(slope, y) * kSamples - 0.5);
  for (int i = 0; i < kSamples / 4; ++i) {
    sample_windings[i] += slope.direction * ivec4(lessThan(first, vec4(0, 1, 2, 3) + 4 * i));
  }
}

float sampled_share(float y) {
  for (int i = 0; i < kSamples / 4; ++i) sample_windings[i] = ivec4(0);
  FOR_SLOPES_BELOW(y, sample_slope(slope, y))
  float share = 0;
  for (int i = 0; i < kSamples; ++i) share += float(is_inside(sample_windings[i / 4][i % 4]));
  return share / kSamples;
}

float general_coverage() {
  float y = 0, area = 0;
  int slabs = 0;
  while (y < 1 && slabs < kMostSlabs && work < kRation) {
    ++slabs;
    if (!add_slab(y, area)) break;
  }
  const float lines = exp2(clamp(floor(log2(2.0 * kRation * slabs / work)), 0, log2(kSamples)));
  while (y < 1) {
    const float end = (floor(y * lines) + 1) / lines;
    area += (end - y) * sampled_share(0.5 * (y + end));
    y = end;
  }
  return area;
}

layout(location = 10) uniform bool checks_loops;

void main() {
  work = 0;
  origin = floor(gl_FragCoord.xy);
  float coverage = !antialias ? centre_coverage() : outline.z != 0 ? simple_coverage() : general_coverage();
  if (checks_loops) {
    int turns = 0;
    for (int rest = min(outline.y + 2, 3); rest > 0; rest >>= 1) ++turns;
    if (turns < 2) was_cut_short = 1;
  }
  // Sums of floats leave a residue outside and inside the shape.
  coverage = coverage < 1e-6 ? 0 : coverage > 1 - 1e-6 ? 1 : coverage;
  const float amount = opacity * coverage;
  if (amount == 0 || (rules.x == kMax && amount < 0)) discard;
  const bvec4 written = notEqual(rules.z & ivec4(1, 2, 4, 8), ivec4(0));
  const float nothing = rules.x == kMax ? uintBitsToFloat(0xFF800000u) : 0;
  added = mix(vec4(nothing), amount * color, written);
  kept = mix(vec4(1), vec4(rules.x == kOver ? 1 - amount : 1), written);
}

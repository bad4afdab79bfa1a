#define TWICE(x) (2 * (x))
#define DEVICE __attribute__((device))
namespace shapes {
inline namespace v1 {
enum class Kind : int { Flat = -1, Round = 7 };
enum Big : unsigned long { Most = ~0ul };
struct Base {
  DEVICE virtual int area() const { return 1; }
  static const int sides = 4;
};
template <class T, int N = 3> struct Box : Base {
  T edges[N];
  unsigned bits : 5;
  Kind kind;
  Big big;
  int Base::*member;
  DEVICE int area() const override { return TWICE(edges[0]); }
};
} // namespace v1
} // namespace shapes
using namespace shapes;
DEVICE volatile float scale = 2;
static DEVICE float add(float a, float &&b) { return a + b; }

__attribute__((global)) void kernel(Box<float> *boxes, int n) {
  Box<float> own = boxes[0];
  for (int i = 0; i < n; i++) {
    int sum = i + n;
    if (boxes[i].bits == 3)
      goto done;
    boxes[i].edges[1] = add(own.edges[i % 3], scale * own.area());
  }
done:
  boxes[0].kind = Kind::Round;
}

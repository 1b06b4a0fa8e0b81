/* What the three models share. A set of nodes is a bit mask. */

#define ONE(node) (1 << (node))
#define FIRST(count) (ONE(count) - 1)
#define IN(node, set) ((set) & ONE(node))
#define EACH(i, count) for (i : 0 .. (count) - 1) /* a d_step must not end with one: hence `skip` */

/* A failed assertion then shows the property's name. */
#define CHECK(property, condition) property = (condition); assert(property)

/* A state that the search must come to, or its success would mean little. It prints its name once.
   Spin's own list of unreached statements would not do: it counts all of a d_step as run. */
#define REACH(name, condition) \
    if :: (condition) -> c_code { static int seen; if (!seen) seen = printf("reached: %s\n", name); } :: else fi

hidden byte size[256]; /* how many nodes a set has */
hidden int counted;

inline count_sets() {
    EACH(counted, 256) { size[counted] = (counted & 1) + size[counted >> 1] }
    skip
}

#define FLOOR 1

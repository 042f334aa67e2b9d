// An empty stand-in for libstdc++'s special functions, such as std::cyl_bessel_j, which no test
// uses. Each CUDA source includes them through <cmath>, and they take a third of its compile time.

# The compiler is named by its whole path, which the test gives.
t: a.o main.o
	$(NVCC) -arch=native $^ -o $@
%.o: %.cu
	$(NVCC) -arch=native -I include -c $< -o $@

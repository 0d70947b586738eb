# An ordinary Makefile. For the GPU: make FC=accforge-fc
FFLAGS = -O2
OBJECTS = plate.o stencil.o solver.o report.o heat.o

heat: $(OBJECTS)
	$(FC) $(FFLAGS) $(LDFLAGS) -o $@ $^

%.o: %.f90
	$(FC) $(FFLAGS) -c $<

stencil.o: plate.o
solver.o: plate.o stencil.o
heat.o: plate.o solver.o

.PHONY: clean
clean:
	rm -f heat *.o *.mod

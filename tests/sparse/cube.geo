// A unit cube. cube22.msh and cube41.msh are `gmsh -3 cube.geo -format msh22` and `msh41`, with every entity saved.
Point(1) = {0, 0, 0, 0.9};
Extrude {1, 0, 0} { Point{1}; }
Extrude {0, 1, 0} { Curve{1}; }
Extrude {0, 0, 1} { Surface{5}; }

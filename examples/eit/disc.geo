// A unit disc with 16 electrodes round its edge. Those are nodes 1 to 16, and node 17 is the centre.
// gmsh -2 disc.geo -format msh22 -o disc.msh
size = 0.1;
For k In {1:16}
  Point(k) = {Cos(Pi * (k - 1) / 8), Sin(Pi * (k - 1) / 8), 0, size};
EndFor
Point(17) = {0, 0, 0, size};
For k In {1:16}
  Circle(k) = {k, 17, k % 16 + 1};
EndFor
Curve Loop(1) = {1:16};
Plane Surface(1) = {1};
Point{17} In Surface{1};
Physical Surface("tank") = {1};

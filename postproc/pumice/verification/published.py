"""The published figures that the page and the tests compare with. Each deck names its source in full."""

# Botella and Peyret, mirrored for a lid that moves along +x: u along x = 0.5 by y, and v along y = 0.5 by x.
CAVITY_U = {0.0625: -0.20233, 0.1719: -0.38857, 0.2813: -0.28037, 0.5: -0.06206, 0.7344: 0.18867, 0.9531: 0.47233}
CAVITY_V = {0.0625: 0.28071, 0.1563: 0.37692, 0.5: 0.02580, 0.8047: -0.32021, 0.9063: -0.52644, 0.9609: -0.29369}
CAVITY = {"u_min": CAVITY_U[0.1719], "v_max": CAVITY_V[0.1563], "v_min": CAVITY_V[0.9063]}

# De Vahl Davis, by Rayleigh number: the mean Nusselt number, and the peaks on the middle lines.
HEATED_CAVITY = {
    1e4: {"nusselt": 2.243, "u_max": 16.178, "v_max": 19.617},
    1e5: {"nusselt": 4.519, "u_max": 34.73, "v_max": 68.59},
}

# The FeatFlow benchmark's values for Schäfer and Turek's cases; the bubble's length is the middle of their interval.
CYLINDER = {"drag": 5.579535, "lift": 0.010619, "pressure_drop": 0.117520, "bubble": 0.0847}
SHEDDING = {"drag": 3.227393, "lift": 0.986571, "pressure_drop": 2.4848, "strouhal": 0.30184}

# Wang and others: the mean energy and its rate of loss, by time.
TRANSITION_ENERGY = {2: 0.123917, 4: 0.121508, 6: 0.113581, 8: 0.098290, 10: 0.074479}
TRANSITION_DISSIPATION = {2: 0.000708, 4: 0.002066, 5: 0.004127, 6: 0.005531, 7: 0.007365, 8: 0.010373, 10: 0.011272}
TRANSITION_PEAK = {"time": 8.97, "dissipation": 0.0128575}

# Ten Cate and others, by Reynolds number: the oil's density and viscosity, and points read from their figure 5b.
OILS = {1.5: (970, 0.373), 4.1: (965, 0.212), 11.6: (962, 0.113), 31.9: (960, 0.058)}
SETTLING = {
    1.5: {0.1608: 0.0234, 0.3132: 0.0308, 0.5: 0.0330, 0.7: 0.0356, 1.0: 0.0364},
    4.1: {0.1426: 0.0341, 0.2842: 0.0457, 0.4772: 0.0554, 0.7603: 0.0580, 0.9992: 0.0575},
    11.6: {0.1332: 0.0441, 0.2939: 0.0695, 0.5588: 0.0818, 0.7499: 0.0844, 1.0117: 0.0866},
    31.9: {0.1524: 0.0678, 0.3: 0.0990, 0.5: 0.1142, 0.7: 0.1199, 0.9989: 0.1233},
}

# Martin and Moyce, read from their figure 3: the front Z by the time T, for a column 2.25 inches wide.
COLUMN_FRONT = {1.219: 1.474, 1.997: 2.292, 3.345: 4.134, 4.418: 5.881, 5.685: 7.945}

# Kleefsman and others: each gauge's x, and its mean depth of water in the half second round each of these times.
GAUGE_TIMES = [0.25 + n / 2 for n in range(12)]
GAUGES = {
    "h1": (0.496, [0.001, 0.013, 0.252, 0.334, 0.304, 0.264, 0.219, 0.180, 0.158, 0.141, 0.179, 0.264]),
    "h2": (0.992, [0.019, 0.142, 0.200, 0.288, 0.294, 0.237, 0.200, 0.175, 0.152, 0.213, 0.224, 0.220]),
    "h3": (1.488, [0.047, 0.130, 0.154, 0.135, 0.256, 0.244, 0.209, 0.173, 0.183, 0.242, 0.211, 0.207]),
    "h4": (2.638, [0.496, 0.349, 0.225, 0.154, 0.116, 0.159, 0.206, 0.309, 0.270, 0.260, 0.221, 0.197]),
}

# One control at a time, for shaping.yaml.
plain: {}
dissipation: {shaping.fade: {type: dissipation, rate: 2, mask: y > 0.6}}
disturbance: {shaping.fray: {type: disturbance, strength: 3, size: 0.04, period: 0.1, mask: 4*smoke*(1 - smoke)}}
turbulence: {shaping.gusts: {type: turbulence, strength: 2, size: 0.7, period: 1.5, octaves: 3, mask: y}}
wind: {shaping.breeze: {type: wind, velocity: [0.6, 0], rate: 3, mask: y - 0.5}}
drag: {shaping.calm: {type: drag, rate: 1}}
noisy release: {sources.vent.divergence: 15, sources.vent.noise: {size: 0.15, period: 0.5, cover: 0.3}}

"""Slow twins of the metrics, in plain Python over lists. They share no code with the package."""

import math
from fractions import Fraction
from itertools import combinations, groupby, pairwise
from math import dist, hypot, inf
from statistics import fmean, linear_regression


def minus(a, b):
    return [x - y for x, y in zip(a, b, strict=True)]


def errors(pred, gt):
    return [dist(p, g) for p, g in zip(pred, gt, strict=True)]


def differences(rows, order=1, dt=1.0):
    for _ in range(order):
        rows = [[x / dt for x in minus(b, a)] for a, b in pairwise(rows)]
    return rows


def gradient(rows, dt):
    def slope(x, i):
        if len(x) < 3:
            return (x[-1] - x[0]) / dt
        if i == 0:
            return (-3 * x[0] + 4 * x[1] - x[2]) / (2 * dt)
        if i == len(x) - 1:
            return (3 * x[-1] - 4 * x[-2] + x[-3]) / (2 * dt)
        return (x[i + 1] - x[i - 1]) / (2 * dt)

    return [[slope(column, i) for column in zip(*rows, strict=True)] for i in range(len(rows))]


def sizes(rows):
    return [hypot(*row) for row in rows]


def mean_square(rows):
    return fmean(size**2 for size in sizes(rows))


def ade(pred, gt):
    return fmean(errors(pred, gt))


def fde(pred, gt):
    return dist(pred[-1], gt[-1])


def hausdorff_distance(pred, gt):
    return max(min(dist(p, q) for q in b) for a, b in [(pred, gt), (gt, pred)] for p in a)


def path_length(traj):
    return sum(sizes(differences(traj)))


def curvature(traj):
    if len(traj) < 3:
        return [0.0] * len(traj)
    first = gradient([point[:2] for point in traj], 1)
    pairs = zip(first, gradient(first, 1), strict=True)
    return [abs(dx * sy - dy * sx) / hypot(dx, dy) ** 3 for (dx, dy), (sx, sy) in pairs]


def mean_curvature(traj):
    return fmean(curvature(traj))


def road_frame_offsets(pred, ref):
    for i, (p, r) in enumerate(zip(pred, ref, strict=True)):
        heading = complex(*minus(ref[min(i + 1, len(ref) - 1)], ref[max(i - 1, 0)])[:2])
        offset = complex(*minus(p, r)[:2])
        yield offset * abs(heading) / heading if heading else abs(offset) * 1j


def lateral_error(pred, ref):
    return fmean(abs(offset.imag) for offset in road_frame_offsets(pred, ref))


def longitudinal_error(pred, ref):
    return fmean(abs(offset.real) for offset in road_frame_offsets(pred, ref))


def min_ade(predictions, gt):
    return min(ade(mode, gt) for mode in predictions)


def min_fde(predictions, gt):
    return min(fde(mode, gt) for mode in predictions)


def miss_rate(predictions, gt, threshold):
    return all(fde(mode, gt) > threshold for mode in predictions)


def displacement_at_k(predictions, gt, k):
    return min_ade(predictions[:k], gt)


topk_trajectory_error = trajnet_topk_ade = displacement_at_k


def prediction_nll(predictions, log_weights, gt):
    weights = [math.exp(weight) for weight in log_weights]
    modes = list(zip(weights, predictions, strict=True))
    return -fmean(
        math.log(sum(w * math.exp(-(dist(m[t], g) ** 2) / 2) for w, m in modes) / sum(weights))
        for t, g in enumerate(gt)
    )


def rollouts(series):
    return series if isinstance(series[0][0], list) else [series]


def rollout_errors(predicted, reference):
    return map(errors, rollouts(predicted), rollouts(reference))


def temporal_drift(predicted, reference):
    rows = rollout_errors(predicted, reference)
    return fmean(linear_regression(range(len(e)), e).slope if e[1:] else 0 for e in rows)


def action_jerk(actions, dt):
    return fmean(mean_square(differences(a, 2, dt) or [[0]]) for a in rollouts(actions))


def control_smoothness(actions, dt):
    return 1 / (1 + action_jerk(actions, dt))


def long_horizon_drift(predicted, reference):
    return fmean(fmean(e, range(1, len(e) + 1)) for e in rollout_errors(predicted, reference))


def compounding_error_index(errors_or_predicted):
    rows = (
        errors_or_predicted if isinstance(errors_or_predicted[0], list) else [errors_or_predicted]
    )
    return fmean(max(e[-1] - e[0], 0) / fmean(e) for e in rows)


def acceleration(traj, dt):
    return gradient(gradient(traj, dt), dt)


def jerk(traj, dt):
    return gradient(acceleration(traj, dt), dt)


def jerk_cost(traj, dt):
    return mean_square(jerk(traj, dt))


def acceleration_magnitude(traj, dt):
    return sizes(acceleration(traj, dt))


def jerk_magnitude(traj, dt):
    return sizes(jerk(traj, dt))


def max_acceleration(traj, dt):
    return max(acceleration_magnitude(traj, dt))


def mean_acceleration(traj, dt):
    return fmean(acceleration_magnitude(traj, dt))


def rms_acceleration(traj, dt):
    return math.sqrt(mean_square(acceleration(traj, dt)))


def max_deceleration(traj, dt):
    pairs = zip(acceleration(traj, dt), gradient(traj, dt), strict=True)
    braking = [-sum(map(math.prod, zip(a, v, strict=True))) / hypot(*v) for a, v in pairs if any(v)]
    return max([0, *braking])


def smoothness_score(traj):
    if len(traj) < 4:
        return 1
    return 1 / (
        1 + math.log(1 + mean_square(differences(traj, 3)) / mean_square(differences(traj)))
    )


def share_of_shared_steps(ego_traj, actor_trajs, touches):
    present = [[m for m, a in enumerate(actor_trajs) if t < len(a)] for t in range(len(ego_traj))]
    return fmean([any(touches(m, t) for m in ms) for t, ms in enumerate(present) if ms] or [0])


def collision_rate(ego_traj, actor_trajs, ego_radius, actor_radius):
    def touches(m, t):
        return dist(ego_traj[t], actor_trajs[m][t]) <= ego_radius + actor_radius

    return share_of_shared_steps(ego_traj, actor_trajs, touches)


def corners(centre, dims, yaw):
    turn = complex(math.cos(yaw), math.sin(yaw))
    signs = [(1, 1), (-1, 1), (-1, -1), (1, -1)]
    return [complex(*centre) + turn * complex(x * dims[0], y * dims[1]) / 2 for x, y in signs]


def collision_rate_obb(ego_traj, ego_dims, ego_yaws, actor_trajs, actor_dims, actor_yaws):
    def beyond_an_edge(box, other):
        edges = pairwise([*box, box[0]])
        return any(all(((p - a) / (b - a)).imag < 0 for p in other) for a, b in edges)

    def touches(m, t):
        ego = corners(ego_traj[t], ego_dims, ego_yaws[t])
        actor = corners(actor_trajs[m][t], actor_dims[m][t], actor_yaws[m][t])
        return not (beyond_an_edge(ego, actor) or beyond_an_edge(actor, ego))

    return share_of_shared_steps(ego_traj, actor_trajs, touches)


def time_to_collision(ego_state, actor_state):
    x, y, vx, vy, _ = minus(actor_state, ego_state)
    a, b = vx**2 + vy**2, 2 * (x * vx + y * vy)
    c = x**2 + y**2 - (ego_state[4] + actor_state[4]) ** 2
    if c <= 0:
        return 0
    return inf if b >= 0 or b * b < 4 * a * c else (-b - math.sqrt(b * b - 4 * a * c)) / (2 * a)


def min_distance_to_actors(ego_traj, actor_trajs):
    return min((gap for actor in actor_trajs for gap in map(dist, ego_traj, actor)), default=inf)


def winds_oddly(point, polygon):
    arms = [complex(*minus(vertex[:2], point[:2])) for vertex in polygon]
    turns = sum(math.atan2((b / a).imag, (b / a).real) for a, b in pairwise([*arms, arms[0]]))
    return round(turns / math.tau) % 2


def offroad_rate(ego_traj, drivable_polygons):
    return fmean(not any(winds_oddly(p, ring) for ring in drivable_polygons) for p in ego_traj)


def lane_departure_rate(ego_traj, lane_boundary):
    return offroad_rate(ego_traj, [lane_boundary])


def soft_ttc(ego_traj, actor_trajs, dt, ego_radius, actor_radius):
    def states(path, radius):
        return [[*p, *v, radius] for p, v in zip(path, gradient(path, dt), strict=True)]

    ego = states(ego_traj, ego_radius)
    times = (map(time_to_collision, ego, states(actor, actor_radius)) for actor in actor_trajs)
    return min(map(min, times), default=inf)


def recovery_success_rate(opportunities, successes):
    return fmean(
        [won for had, won in zip(opportunities, successes, strict=True) if had] or [math.nan]
    )


def grasp_success_rate(attempts, successes):
    return recovery_success_rate(attempts, successes)


def failure_severity(failures, aggregation):
    return {"mean": fmean, "max": max}[aggregation](failures)


def near_miss_rate(clearances, threshold, collision_mask):
    return fmean(
        c < threshold and not hit for c, hit in zip(clearances, collision_mask, strict=True)
    )


def intervention_free_time(timestamps, interventions, mode):
    steps = groupby(zip(interventions, timestamps, strict=True), key=lambda step: step[0])
    runs = [[time for _, time in run] for helped, run in steps if not helped]
    return {"longest": max, "mean": fmean}[mode]([run[-1] - run[0] for run in runs] or [0])


def speed_profile(traj, dt):
    return sizes(gradient(traj, dt))


def acceleration_limits_violated(traj, dt, max_accel):
    return max_acceleration(traj, dt), max_accel


def jerk_limits_violated(traj, dt, max_jerk):
    return max(jerk_magnitude(traj, dt)), max_jerk


def curvature_limits_violated(traj, max_curvature):
    return max(curvature(traj)), max_curvature


def dynamic_feasibility_score(traj, dt, constraints):
    profiles = {
        "max_speed": speed_profile(traj, dt),
        "max_accel": acceleration_magnitude(traj, dt),
        "max_jerk": jerk_magnitude(traj, dt),
        "max_curvature": curvature(traj),
    }
    return 1 / max(1, *(max(profiles[name]) / limit for name, limit in constraints.items()))


def kinematic_feasibility(positions, timestamps, max_velocity, max_acceleration, max_curvature):
    def rates(rows, times):
        steps = zip(differences(rows), pairwise(times), strict=True)
        return [[x / (end - start) for x in step] for step, (start, end) in steps]

    velocity = rates(positions, timestamps)
    change = rates(velocity, [fmean(pair) for pair in pairwise(timestamps)])
    checks = [size <= max_velocity for size in sizes(velocity)]
    checks += [size <= max_acceleration for size in sizes(change)]
    return fmean(checks + [bend <= max_curvature for bend in curvature(positions)])


def dynamic_feasibility(
    mass,
    accelerations,
    max_force,
    torques,
    max_torque,
    friction_coefficients,
    normal_forces,
    tangential_forces,
):
    checks = [mass * size <= max_force for size in sizes(accelerations)]
    checks += [size <= max_torque for size in sizes(torques)]
    contacts = zip(sizes(tangential_forces), friction_coefficients, normal_forces, strict=True)
    return fmean(checks + [push <= mu * normal for push, mu, normal in contacts])


def physics_violation_rate(violations):
    return fmean(map(any, zip(*violations, strict=True)))


def coverage_score(samples, bounds, bins):
    shares = [[(x - a) / (b - a) for x, (a, b) in zip(p, bounds, strict=True)] for p in samples]
    within = [share for share in shares if all(0 <= x <= 1 for x in share)]
    cells = {tuple(min(int(x * bins), bins - 1) for x in share) for share in within}
    return len(cells) / bins ** len(bounds)


def workspace_coverage(points, cell_size):
    return len({tuple(math.floor(x / cell_size) for x in point) for point in points})


def calibration_error(confidences, correctness, n_bins):
    gaps = [0.0] * n_bins
    for confidence, correct in zip(confidences, correctness, strict=True):
        gaps[min(int(Fraction(str(confidence)) * n_bins), n_bins - 1)] += correct - confidence
    return sum(map(abs, gaps)) / len(confidences)


def behavioral_diversity(behaviors, max_pairs, normalize):
    pairs = list(combinations(sorted(set(map(tuple, behaviors))), 2))
    if len(pairs) > max_pairs:
        spacing = (len(pairs) - 1) / max(max_pairs - 1, 1)
        spread = [pairs[int(i * spacing)] for i in range(max_pairs - 1)]
        pairs = [*spread, pairs[-1] if spread else pairs[0]]
    scale = math.sqrt(len(behaviors[0])) if normalize else 1
    return fmean([dist(a, b) for a, b in pairs] or [0]) / scale


def trajectory_diversity(predictions):
    return fmean([ade(a, b) for a, b in combinations(predictions, 2)] or [0])


def task_success_rate(outcomes):
    return fmean(outcomes)


def goal_reaching_accuracy(positions, goals, tolerance):
    return fmean(error <= tolerance for error in errors(positions, goals))


def contact_richness(contact_forces, threshold):
    return fmean(size > threshold for size in sizes(contact_forces))


def force_limit_compliance(forces, max_force):
    return fmean(size <= max_force for size in sizes(forces))


def joint_limit_violation_rate(joint_angles, lower_limits, upper_limits):
    limits = list(zip(lower_limits, upper_limits, strict=True))
    return fmean(
        any(not low <= x <= high for x, (low, high) in zip(row, limits, strict=True))
        for row in joint_angles
    )


def end_effector_tracking_error(ee_traj, target_traj):
    return ade(ee_traj, target_traj)


def av2_miss_rate(predictions, gt):
    return miss_rate(predictions, gt, 2)


def av2_brier_min_fde(predictions, gt, probabilities):
    mode, p = min(zip(predictions, probabilities, strict=True), key=lambda pair: fde(pair[0], gt))
    return fde(mode, gt) + (1 - p) ** 2


def av1_min_ade(predictions, gt):
    return ade(min(predictions, key=lambda mode: fde(mode, gt)), gt)


av2_min_ade = av1_min_ade


def av2_ade_1(predictions, gt, probabilities):
    return ade(predictions[probabilities.index(max(probabilities))], gt)


def av2_fde_1(predictions, gt, probabilities):
    return fde(predictions[probabilities.index(max(probabilities))], gt)


def av2_miss_rate_1(predictions, gt, probabilities):
    return av2_fde_1(predictions, gt, probabilities) > 2


def likeliest(predictions, probabilities, k):
    ranked = sorted(range(len(predictions)), key=lambda m: (-probabilities[m], -m))
    return [predictions[m] for m in ranked[:k]]


def nuscenes_min_ade(predictions, gt, probabilities, k):
    return min_ade(likeliest(predictions, probabilities, k), gt)


def nuscenes_min_fde(predictions, gt, probabilities, k):
    return min_fde(likeliest(predictions, probabilities, k), gt)


def nuscenes_miss_rate(predictions, gt, probabilities, k):
    return all(max(errors(mode, gt)) >= 2 for mode in likeliest(predictions, probabilities, k))


def trajnet_topk_fde(predictions, gt, k):
    return fde(min(predictions[:k], key=lambda mode: ade(mode, gt)), gt)


def gaps_on_the_way(ego_traj, actor, step, parts):
    start, end = (minus(actor[t], ego_traj[t]) for t in (max(step - 1, 0), step))
    return [
        [a + (b - a) * i / parts for a, b in zip(start, end, strict=True)] for i in range(parts + 1)
    ]


def trajnet_collision(ego_traj, actor_trajs, person_radius):
    return any(
        hypot(*gap[:2]) <= 2 * person_radius
        for actor in actor_trajs
        for step in range(1, min(len(actor), len(ego_traj)))
        for gap in gaps_on_the_way(ego_traj, actor, step, 2)
    )


def l2_at(pred, gt, dt, horizon):
    step = round(horizon / dt) - 1
    return dist(pred[step][:2], gt[step][:2])


def l2_up_to(pred, gt, dt, horizon):
    return fmean(l2_at(pred, gt, 1, step + 1) for step in range(round(horizon / dt)))


def stepwise_max_acceleration(traj, dt):
    return max(sizes(differences(traj, 2, dt)))


def stepwise_max_jerk(traj, dt):
    return max(sizes(differences(traj, 3, dt)))


def stepwise_jerk_cost(traj, dt):
    return mean_square(differences(traj, 3, dt))


def closest_on_the_way(ego_traj, actor, step):
    start, end = gaps_on_the_way(ego_traj, actor, step, 1)
    for _ in range(60):  # the distance is convex along the way, so search by thirds
        left = [(2 * a + b) / 3 for a, b in zip(start, end, strict=True)]
        right = [(a + 2 * b) / 3 for a, b in zip(start, end, strict=True)]
        start, end = (start, right) if hypot(*left) < hypot(*right) else (left, end)
    return hypot(*start)


def swept_collision_rate(ego_traj, actor_trajs, ego_radius, actor_radius):
    def touches(m, t):
        return closest_on_the_way(ego_traj, actor_trajs[m], t) <= ego_radius + actor_radius

    return share_of_shared_steps(ego_traj, actor_trajs, touches)


def swept_min_distance(ego_traj, actor_trajs):
    steps = [(actor, t) for actor in actor_trajs for t in range(min(len(actor), len(ego_traj)))]
    return min((closest_on_the_way(ego_traj, *step) for step in steps), default=inf)

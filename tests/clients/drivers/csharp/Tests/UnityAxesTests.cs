using Physd;
using Physd.V1;
using Numerics = System.Numerics;

/// <summary>Each test acts and measures in Unity's space alone, where x is right, y up and z forward.</summary>
internal sealed class UnityAxesTests : Fixture
{
    public async Task APositiveSpinAboutUpTurnsForwardToTheRight()
    {
        Body ball = Ball(1);
        ball.AngularVelocity = UnityAxes.SpinFromUnity(0, MathF.PI / 2, 0);
        ball.Colliders.Add(new Collider
        {
            Id = 7,
            Sensor = true,
            Position = UnityAxes.VectorFromUnity(0, 0, 2),
            Shape = new Shape { Sphere = new Sphere { Radius = 0.1 } },
        });
        WorldHandle world = await Create(ball);
        await world.StepAsync(60);

        var down = new RayCast
        {
            Origin = UnityAxes.VectorFromUnity(2, 5, 0),
            Direction = UnityAxes.VectorFromUnity(0, -1, 0)
        };
        down.Filter = new QueryFilter { IncludeSensors = true };
        QueryWorldResponse answer = await world.QueryAsync(new Query { RayCast = down });
        Check(answer.Results[0].Hits.Single().Collider == 7);
        // Unity's Quaternion.Euler(0, 90, 0).
        var (x, y, z, w) = UnityAxes.RotationToUnity((await world.GetBodyAsync(1)).Rotation);
        Near(new Numerics.Vector4(x, y - MathF.Sqrt(0.5f), z, w - MathF.Sqrt(0.5f)).Length(), 0, 1e-3);
    }

    public async Task AnImpulseSpinsABallByTheCrossProduct()
    {
        Numerics.Vector3 arm = new(0.1f, 0.2f, -0.3f), push = new(0.5f, -0.1f, 0.2f);
        WorldHandle world = await Create(Ball(1));
        var impulse = new ApplyImpulse { Id = 1, Point = FromUnity(arm), Impulse = FromUnity(push) };
        await world.ApplyAsync(new Command { ApplyImpulse = impulse });
        Body ball = await world.GetBodyAsync(1);
        Near((Of(UnityAxes.VectorToUnity(ball.LinearVelocity)) - push).Length(), 0, 1e-5);
        Near((Of(UnityAxes.SpinToUnity(ball.AngularVelocity)) - (Numerics.Vector3.Cross(arm, push) / 0.1f)).Length(), 0,
            1e-4);
    }

    public async Task ARotationPutsAColliderWhereUnityWould()
    {
        var rotation = Numerics.Quaternion.Normalize(new Numerics.Quaternion(0.3f, -0.5f, 0.7f, 0.4f));
        Numerics.Vector3 offset = new(1, 2, 3), expected = Numerics.Vector3.Transform(offset, rotation);
        Body ball = Ball(1);
        ball.Rotation = UnityAxes.RotationFromUnity(rotation.X, rotation.Y, rotation.Z, rotation.W);
        ball.Colliders[0].Position = FromUnity(offset);
        WorldHandle world = await Create(ball);
        var down =
            new RayCast { Origin = FromUnity(expected + new Numerics.Vector3(0, 9, 0)), Direction = Vector(0, -1, 0) };
        QueryHit top = (await world.QueryAsync(new Query { RayCast = down })).Results[0].Hits.Single();
        Near((Of(UnityAxes.VectorToUnity(top.Point)) - expected - new Numerics.Vector3(0, 0.5f, 0)).Length(), 0, 1e-4);
    }

    public async Task PackedArraysConvertAsSingleValuesDo()
    {
        WorldHandle world = await Create(Ball(1), Ball(2, 5));
        float[] forces = [60, 120, 180, 0, 0, 0], torques = [0, 0, 0, 6, 12, 18];
        UnityAxes.ConvertVectors(forces, forces);
        UnityAxes.ConvertSpins(torques, torques);
        await world.ApplyAsync(PackedCommands.ApplyForces([1, 2], forces, torques));
        await world.StepAsync(10);
        using Mirror mirror = await world.MirrorAsync();
        Near((Of(UnityAxes.VectorToUnity(mirror.Bodies[1].LinearVelocity)) - new Numerics.Vector3(1, 2, 3)).Length(), 0,
            1e-4);
        Near((Of(UnityAxes.SpinToUnity(mirror.Bodies[2].AngularVelocity)) - new Numerics.Vector3(1, 2, 3)).Length(), 0,
            1e-4);

        float[] positions = new float[6], rotations = new float[8];
        double[] back = new double[6];
        UnityAxes.PositionsToUnity(mirror.Positions, positions);
        UnityAxes.ConvertRotations(mirror.Rotations, rotations);
        UnityAxes.PositionsFromUnity(positions, back);
        Check((positions[0], positions[1], positions[2]) == UnityAxes.VectorToUnity(mirror.Bodies[1].Position));
        Check((rotations[4], rotations[5], rotations[6], rotations[7]) == UnityAxes.RotationToUnity(
            mirror.Bodies[2].Rotation));
        Check(back.Zip(mirror.Positions.ToArray()).All(pair => Math.Abs(pair.First - pair.Second) < 1e-6));
        await Throws<ArgumentException>(() => Task.Run(() => UnityAxes.ConvertRotations(positions, rotations)));
    }

    private static Vector3 FromUnity(Numerics.Vector3 vector) =>
        UnityAxes.VectorFromUnity(vector.X, vector.Y, vector.Z);

    private static Numerics.Vector3 Of((float X, float Y, float Z) vector) => new(vector.X, vector.Y, vector.Z);
}

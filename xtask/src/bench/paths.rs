pub fn measure(_: &super::rig::Rig) -> anyhow::Result<()> {
    todo!()
}

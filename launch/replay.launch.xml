<launch>
  <arg name="bag" description="The bag to play. The launch ends with it."/>
  <arg name="image" default="/camera/image_raw" description="The camera's topic in the bag, without /compressed"/>
  <arg name="config" default="$(find-pkg-share insightsee_ros)/config/default.yaml" description="A parameter file"/>

  <node pkg="insightsee_ros" exec="perception_node" name="insightsee" output="screen" on_exit="shutdown"
        ros_args="--params-file $(var config)">
    <param name="use_sim_time" value="true"/>
    <remap from="image" to="$(var image)"/>
  </node>

  <executable cmd="ros2 bag play $(var bag) --clock" output="screen" on_exit="shutdown"/>
</launch>
